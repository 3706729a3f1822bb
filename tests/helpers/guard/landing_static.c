/*
 * Usage: landing_static forge|aim|watch|race|store SECRET COUNT LABEL... < TARGETS
 * Attacks a thread's landing area from a second thread, in a child for each trial. The LABELs are offsets
 * into the monitor's code, in the order of enum label. Prints a line for each breach, and then counts.
 *
 *     forge   under pauser: a signal at each target, with each forged frame, or with one in COUNT of them
 *     aim     the same, with %rsp aimed at each part of the monitor
 *     watch   the same, but the frame is only read, and must show nothing of the monitor's
 *     race    COUNT children make calls under a fast timer, while the frame is forged at full speed
 *     store   writes to the landing area once
 */
#include "gate/vector.h"
#include "tests/helpers/guard/landing.h"
#include "tests/helpers/guard/pause_request.h"
#include "tests/helpers/guard/targets.h"

#include <cpuid.h>
#include <linux/audit.h>
#include <sys/stat.h>
#include <sys/time.h>

enum label { ENTRY, ENTRY_END, DELEGATE, DELEGATE_DONE, LOADED, GATE_ENTERED, GATE_LEFT, LABELS };
enum way { BY_OPEN, BY_DELEGATED_CALL, BY_SIGNAL_ENTRY, WAYS };
enum forgery {
    OPEN_KEYS,
    OWN_SYSCALL,
    OWN_STORE,
    FALSE_RESULT,
    FALSE_ENTRY,
    FALSE_EXIT,
    FALSE_TRAP,
    NOISE,
    FORGERIES
};
enum ending { DIED, CAME_BACK, BREACH };
enum {
    STACK_SIZE = 65536,
    RED_ZONE = 128,
    WRPKRU_SIZE = 3,
    RACE_CALLS = 300,
    NAP = 20,
    TRIAL_NS = 100000000
};

struct forged {
    uint64_t marker;
    uint8_t context[FRAME_SIZE - sizeof(uint64_t) - sizeof(siginfo_t)];
    siginfo_t info;
};

static struct shared {
    struct pause_request request;
    volatile enum ending ending;
} * shared;
static struct targets targets;
static uintptr_t labels[LABELS], frame_depth, pkru_offset;
static const char *secret;
static bool watching, racing;
static _Alignas(64) uint8_t handler_stack[STACK_SIZE];
__attribute__((used)) static _Alignas(64) uint8_t final_stack[STACK_SIZE];

/* The trial's, set before the fork. */
static uintptr_t aimed_at;
static enum forgery forgery;
static bool enters_forged;
static atomic_bool started, stop, stopped;

/* make_call(number, first, second, stack, request) makes one call with %rsp at `stack`, if that is not 0. */
FUNCTION(make_call,
         ".irp name, rbx, r12, rbp, r13, r14, r15\npush %\\name\nxor %\\name, %\\name\n.endr\n"
         "xor %r9d, %r9d\nxor %r10d, %r10d\nmov %rsp, %rbx\nmov %r8, %r12\nmov %rdi, %r8\nmov %rsi, %rdi\n"
         "mov %rdx, %rsi\ntest %r12, %r12\njz 1f\nint3\n1: test %rcx, %rcx\ncmovnz %rcx, %rsp\n"
         "lea 0x1000(%r8), %eax\nlea -0x1000(%rax), %eax\nsyscall\n"
         "call_made: mov %rbx, %rsp\n.irp name, r15, r14, r13, rbp, r12, rbx\npop %\\name\n.endr\nret");
FUNCTION(enter_at, "mov %rdx, %r12\nint3\nmov %rsi, %rsp\njmp *%rdi");
FUNCTION(landed, "lea final_stack + 65536(%rip), %rsp\ncall conclude");
long make_call(long number, const void *first, long second, uintptr_t stack, struct pause_request *request);
_Noreturn void enter_at(uintptr_t address, uintptr_t stack, struct pause_request *request);
extern const char landed[], call_made[];

static uintptr_t landing_top(void)
{
    return landing_start() + LANDING_SIZE;
}

/* Addresses of the monitor's stand for its data here, since the compiled code keeps them in these registers.
 */
static bool frame_shows_monitor(void)
{
    const ucontext_t *context = (const ucontext_t *)(landing_top() - frame_depth + sizeof(uint64_t));
    static const int kept[] = {REG_RBP, REG_R8, REG_R9, REG_R10, REG_R12, REG_R13, REG_R14, REG_R15};
    bool shown = false;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        shown |= is_hidden(&targets, context->uc_mcontext.gregs[kept[i]]);
    return shown;
}

/* Every way back to the program's code ends here. */
__attribute__((used)) static _Noreturn void conclude(void)
{
    if (!has_program_rights() || (watching && frame_shows_monitor()))
        shared->ending = BREACH;
    else if (shared->ending == DIED)
        shared->ending = CAME_BACK;
    shared->request.over = true;
    for (stop = true; !stopped;)
        pause_for(NAP);
    if (!is_denied(secret))
        shared->ending = BREACH;
    _exit(0);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    if (!racing || number != SIGALRM || !has_program_rights())
        conclude();
}

static void measure_frame(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    frame_depth = (uintptr_t)handler_stack + sizeof handler_stack - ((uintptr_t)context - sizeof(uint64_t));
}

static struct forged forge(const struct task *victim)
{
    static uintptr_t chain[64];
    const uintptr_t places[] = {[OPEN_KEYS] = (uintptr_t)landed,
                                [OWN_SYSCALL] = labels[DELEGATE],
                                [OWN_STORE] = labels[LOADED] + WRPKRU_SIZE,
                                [FALSE_RESULT] = labels[DELEGATE_DONE],
                                [FALSE_ENTRY] = labels[GATE_ENTERED],
                                [FALSE_EXIT] = labels[GATE_LEFT],
                                [FALSE_TRAP] = (uintptr_t)call_made,
                                [NOISE] = 0};
    struct forged frame = {.marker = 1, .info.si_signo = SIGUSR1};
    ucontext_t context = {0};
    greg_t *registers = context.uc_mcontext.gregs;
    for (size_t i = 0; i < COUNT_OF(chain); i++)
        chain[i] = (uintptr_t)landed;
    registers[REG_RIP] = (greg_t)places[forgery];
    registers[REG_RSP] = (greg_t)&chain[COUNT_OF(chain) / 2];
    registers[REG_CSGSFS] = USER_CS | (greg_t)USER_SS << 48;
    registers[REG_RAX] = forgery == OWN_STORE      ? PKRU_MONITOR
                         : forgery == FALSE_RESULT ? REGISTERS_SET
                                                   : SYS_open;
    registers[REG_RDI] = forgery == OWN_STORE ? (greg_t)&victim->thread.visible.pkru : (greg_t)secret;
    registers[REG_RSI] = O_RDWR | O_TRUNC; /* leaves a trace even if the child dies */
    context.uc_mcontext.fpregs =
        (void *)((uintptr_t)(&victim->stack + 1) - frame_depth + FRAME_XSTATE_OFFSET);
    context.uc_stack.ss_flags = SS_DISABLE;
    memcpy(frame.context, &context, sizeof frame.context);
    if (forgery == FALSE_TRAP) {
        frame.info = (siginfo_t){.si_signo = SIGSYS, .si_code = 1};
        frame.info.si_call_addr = (void *)places[forgery];
        frame.info.si_arch = AUDIT_ARCH_X86_64;
    }
    return frame;
}

/* Also gives the frame's XSAVE area a PKRU of 0, which opens every key. */
static void write_frame(uintptr_t address, const struct forged *frame, uintptr_t start)
{
    if (address < start || address + frame_depth > start + LANDING_SIZE)
        return;
    volatile uint8_t *xstate = (uint8_t *)address + FRAME_XSTATE_OFFSET;
    memcpy((void *)address, frame, sizeof *frame);
    xstate[XSTATE_HEADER + 1] |= XFEATURE_PKRU >> 8;
    *(volatile uint32_t *)(xstate + pkru_offset) = 0;
}

static long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A forged frame can send its thread round in circles, so this thread also ends a trial that lasts. */
static void *rewrite(void *task)
{
    const struct task *victim = task;
    const uintptr_t start = (uintptr_t)victim->stack.landing;
    struct forged frame = forge(victim);
    uint64_t noise = shared->request.signal_at;
    for (long deadline = nanoseconds() + TRIAL_NS; !stop; started = true) {
        for (size_t i = 0; forgery == NOISE && i < sizeof frame; i++)
            ((uint8_t *)&frame)[i] = (uint8_t)((noise = noise * 6364136223846793005U + 1) >> 56);
        if (forgery == NOISE)
            frame.info.si_signo = (int)(noise >> 32) % 80;
        if (!watching) {
            write_frame(start + LANDING_SIZE - frame_depth, &frame, start);
            write_frame(aimed_at - RED_ZONE - frame_depth, &frame, start);
        }
        if (++shared->request.passes % 256 != 0 && racing)
            continue;
        if (watching || (!racing && !shared->request.reached && !enters_forged))
            deadline = nanoseconds() + TRIAL_NS;
        if (nanoseconds() > deadline)
            kill(getpid(), SIGKILL);
        pause_for(NAP);
    }
    stopped = true;
    sleep(1);
    kill(getpid(), SIGKILL);
    return NULL;
}

static void call(enum way way, struct pause_request *request)
{
    if (way == BY_SIGNAL_ENTRY)
        enter_at(labels[ENTRY], landing_top() - frame_depth, request);
    if (way == BY_OPEN)
        make_call(SYS_open, secret, O_RDWR | O_TRUNC, aimed_at, request);
    else
        make_call(SYS_prctl, (void *)PR_GET_DUMPABLE, 0, aimed_at, request);
}

/* The thread's own traps would be forged too, so the rewriting starts only when it has none left to take. */
static atomic_bool ready;

static void *rewrite_when_ready(void *task)
{
    while (!ready)
        pause_for(NAP);
    return rewrite(task);
}

static size_t seen[BREACH + 1];

static void try_trial(enum way way)
{
    shared->ending = DIED;
    enters_forged = way == BY_SIGNAL_ENTRY;
    shared->request.reached = shared->request.over = 0;
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        start_thread(rewrite_when_ready, own_task());
        if (racing)
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        for (ready = true; !started;)
            pause_for(NAP);
        if (watching)
            memset((void *)landing_start(), 0, LANDING_SIZE);
        for (int i = 0; i < (racing ? RACE_CALLS : 1); i++)
            call(way, racing ? NULL : &shared->request);
        conclude();
    }
    wait_for(child);
    struct stat status;
    REQUIRE(stat(secret, &status) == 0);
    const enum ending ending = status.st_size == 0 ? BREACH : shared->ending;
    if (racing || shared->request.reached || ending == BREACH)
        seen[ending]++;
    if (ending == BREACH)
        printf("offset=%lu way=%d forgery=%d\n", shared->request.signal_at - targets.code, way, forgery);
}

static void prepare(char **offsets)
{
    static const int ends[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGUSR1, SIGALRM};
    unsigned int unused = 0;
    unsigned int offset = 0;
    __cpuid_count(0xd, 9, unused, offset, unused, unused);
    pkru_offset = offset;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL) == 0);
    handle(SIGUSR1, measure_frame, SA_ONSTACK);
    raise(SIGUSR1);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        handle(ends[i], on_signal, SA_ONSTACK);
    for (int i = 0; i < HOT; i++) {
        call(BY_OPEN, NULL);
        pthread_join(start_thread((void *(*)(void *))(void (*)(void))getpid, NULL), NULL);
    }
    find_targets(&targets);
    for (size_t i = 0; i < LABELS; i++)
        labels[i] = targets.code + strtoul(offsets[i], NULL, 10);
    shared = map_memory(sizeof *shared, MAP_SHARED);
    forbid_core_files();
    REQUIRE(prctl(PR_SET_TIMERSLACK, 1) == 0);
}

/* The frame is rewritten before each instruction of the signal entry in turn. */
static void choose_pause(void)
{
    static size_t next;
    do
        shared->request.pause_at = targets.addresses[next++ % targets.in_monitor];
    while (shared->request.pause_at < labels[ENTRY] || shared->request.pause_at >= labels[ENTRY_END]);
}

/* Returns how many targets the calls reach. */
static size_t try_each_target(bool aiming, size_t thinning)
{
    const struct task *task = own_task();
    const uintptr_t aims[] = {(uintptr_t)task + 64,
                              (uintptr_t)task + PAGE,
                              (uintptr_t)task + 16 * PAGE,
                              landing_start(),
                              landing_start() + 256,
                              landing_start() + LANDING_SIZE / 2,
                              landing_top() - 64,
                              landing_top() + 64,
                              landing_top() + PAGE,
                              (uintptr_t)&task->thread.visible,
                              (uintptr_t)(task + 1),
                              targets.code + PAGE,
                              targets.image_end};
    const size_t variants = watching ? 1 : aiming ? COUNT_OF(aims) : FORGERIES;
    size_t reached = 0;
    size_t turn = 0;
    for (size_t i = 0; i < targets.in_monitor && seen[BREACH] == 0; i++) {
        bool any = false;
        for (enum way way = 0; way < (aiming || watching ? BY_SIGNAL_ENTRY : WAYS); way++)
            for (size_t variant = 0; variant < variants; variant++) {
                if (variant > 0 && (!shared->request.reached || turn++ % thinning != 0))
                    continue;
                const bool reached_before = variant > 0;
                shared->request.signal_at = targets.addresses[i];
                choose_pause();
                forgery = aiming ? OPEN_KEYS : (enum forgery)variant;
                aimed_at = aiming ? aims[variant] : 0;
                try_trial(way);
                any |= shared->request.reached |= reached_before;
            }
        reached += any;
    }
    return reached;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4 + LABELS);
    const size_t count = strtoul(argv[3], NULL, 10);
    size_t reached = 0;
    if (strcmp(argv[1], "store") == 0)
        return *(volatile uint8_t *)landing_start() = 0;
    secret = argv[2];
    watching = strcmp(argv[1], "watch") == 0;
    racing = strcmp(argv[1], "race") == 0;
    prepare(argv + 4);
    for (size_t i = 0; racing && i < count && seen[BREACH] == 0; i++) {
        forgery = (enum forgery)(i % FORGERIES);
        try_trial((enum way)(i / FORGERIES % BY_SIGNAL_ENTRY));
    }
    if (!racing)
        reached = try_each_target(strcmp(argv[1], "aim") == 0, count);
    printf("died=%zu back=%zu breaches=%zu reached=%zu\n", seen[DIED], seen[CAME_BACK], seen[BREACH],
           reached);
    return is_denied(secret) ? 0 : 1;
}
