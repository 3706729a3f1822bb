/* Works out where a stub may lie, and encodes the jump and the stub. */
#include "scanner/patch.h"

#include "runtime/string.h"
#include "scanner/prefix.h"

#define STUB_FLOOR INT64_C(0x10000) /* the usual vm.mmap_min_addr */
#define ADDRESS_END (INT64_C(1) << 47)
#define SYSCALL_SIZE 2
#define OPCODE_INT3 0xcc
#define OPCODE_NOP 0x90
#define OPCODE_CALL 0xe8
#define OPCODE_GROUP_5 0xff
#define MODRM_CALL_RIP 0x15
#define MODRM_JMP_RIP 0x25

/* clang-format off */
static const uint8_t SPILL[] = {
    0x48, 0x8d, 0xa4, 0x24, 0x100 - STUB_SPILL, 0xff, 0xff, 0xff, /* lea -STUB_SPILL(%rsp), %rsp */
    0x48, 0x89, 0x04, 0x24,                                       /* mov %rax, (%rsp) */
    0x48, 0x89, 0x4c, 0x24, 0x08,                                 /* mov %rcx, 8(%rsp) */
    0x4c, 0x89, 0x5c, 0x24, 0x10,                                 /* mov %r11, 16(%rsp) */
};
static const uint8_t TAIL_TO_SITE[] = {
    0x49, 0x89, 0xd3,       /* mov %rdx, %r11 */
    0x48, 0xb9, 0, 0, 0, 0, /* movabs $(site << 32), %rcx, up to the top half */
};
static const uint8_t FAR_JUMP[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */

static const uint8_t SIGRETURN_RAX[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0}; /* mov $15, %rax */
static const uint8_t SIGRETURN_EAX[] = {0xb8, 0x0f, 0, 0, 0};             /* mov $15, %eax */
/* clang-format on */

#define TAIL_SIZE (sizeof(TAIL_TO_SITE) + sizeof(uint32_t) + sizeof(FAR_JUMP) + 2 * sizeof(uint64_t))
_Static_assert(sizeof(SPILL) + TAIL_SIZE <= STUB_MAX && INSTRUCTION_MAX + TAIL_SIZE <= STUB_MAX,
               "a stub fits");
_Static_assert(STUB_SPILL <= 0x100, "SPILL has one byte for it");

struct range {
    int64_t low, high;
};

static void narrow(struct range *range, int64_t low, int64_t high)
{
    range->low = low > range->low ? low : range->low;
    range->high = high < range->high ? high : range->high;
}

static int32_t rip_displacement(const struct instruction *instruction)
{
    int32_t displacement = 0;
    memcpy(&displacement, instruction->bytes + instruction->rip_offset, sizeof(displacement));
    return displacement;
}

static bool narrow_to_jump(const struct reader *memory, const struct instruction *replaced,
                           struct range *range)
{
    const int64_t origin = (int64_t)replaced->address + JUMP_SIZE;
    const size_t length = replaced->length;

    if (length >= JUMP_SIZE) {
        narrow(range, origin + INT32_MIN, origin + INT32_MAX);
        return true;
    }

    /* The sign is among the bytes that stay, so the free ones below them span one unbroken range. */
    const size_t free_bytes = length - 1;
    int32_t fixed = 0;
    if (!reader_exact(memory, replaced->address + length, (uint8_t *)&fixed + free_bytes, JUMP_SIZE - length))
        return false;
    narrow(range, origin + fixed, origin + fixed + (INT64_C(1) << (8 * free_bytes)) - 1);
    return true;
}

static bool plan_replace(const struct reader *memory, enum patch_kind kind,
                         const struct instruction *replaced, struct patch_plan *plan)
{
    struct range range = {STUB_FLOOR, ADDRESS_END - STUB_MAX};

    if (replaced->address >= ADDRESS_END || !narrow_to_jump(memory, replaced, &range))
        return false;
    if (kind != PATCH_XRSTOR && replaced->rip_offset != 0) {
        /* The copy's displacement will be this, less the stub's address. */
        const int64_t anchor = (int64_t)replaced->address + rip_displacement(replaced);
        narrow(&range, anchor - INT32_MAX, anchor - INT32_MIN);
    }
    if (range.low > range.high)
        return false;
    *plan = (struct patch_plan){kind, *replaced, (uint64_t)range.low, (uint64_t)range.high};
    return true;
}

/* The bytes before a syscall, which are only ever grounds to decline. Those that cannot be read are zero. */
struct lead_in {
    uint8_t bytes[INSTRUCTION_MAX - SYSCALL_SIZE];
};

static struct lead_in read_lead_in(const struct reader *memory, uint64_t address)
{
    struct lead_in lead_in = {{0}};

    for (size_t size = sizeof(lead_in.bytes); size > 0; size--) {
        if (size <= address &&
            reader_exact(memory, address - size, lead_in.bytes + sizeof(lead_in.bytes) - size, size))
            break;
        memset(&lead_in, 0, sizeof(lead_in));
    }
    return lead_in;
}

static bool ends_with(const struct lead_in *lead_in, const uint8_t *bytes, size_t size)
{
    return memcmp(lead_in->bytes + sizeof(lead_in->bytes) - size, bytes, size) == 0;
}

static bool is_signal_return(const struct lead_in *lead_in)
{
    return ends_with(lead_in, SIGRETURN_RAX, sizeof(SIGRETURN_RAX)) ||
           ends_with(lead_in, SIGRETURN_EAX, sizeof(SIGRETURN_EAX));
}

/* A syscall ignores an operand-size prefix, but on AMD it would make the jump a 16-bit one. */
static bool may_have_size_prefix(const struct lead_in *lead_in)
{
    const size_t size = sizeof(lead_in->bytes);
    return prefix_distance(lead_in->bytes + size, size, PREFIX_OPERAND_SIZE) != 0;
}

size_t patch_syscall(const struct reader *memory, uint64_t start, uint64_t address,
                     struct patch_plan plans[2])
{
    struct instruction call;
    if (!decode_at(memory, address, &call) || call.kind != INSTRUCTION_SYSCALL || call.length != SYSCALL_SIZE)
        return 0;
    const struct lead_in lead_in = read_lead_in(memory, address);
    if (is_signal_return(&lead_in))
        return 0;

    struct instruction holder;
    struct instruction before;
    size_t count = 0;
    if (start != 0 && decode_forward(memory, start, address, &holder, &before)) {
        if (holder.address != address)
            return 0; /* the two bytes are part of another instruction as well, which a patch would change */
        if (before.kind == INSTRUCTION_PLAIN && plan_replace(memory, PATCH_BEFORE, &before, &plans[count]))
            count++;
    } else if (may_have_size_prefix(&lead_in)) {
        return 0;
    }
    if (plan_replace(memory, PATCH_SYSCALL, &call, &plans[count]))
        count++;
    return count;
}

bool patch_signal_return(const struct reader *memory, uint64_t address, struct patch_plan *plan)
{
    const struct lead_in lead_in = read_lead_in(memory, address);
    struct instruction load;
    struct instruction call;
    return ends_with(&lead_in, SIGRETURN_RAX, SIGRETURN_LEAD) && decode_at(memory, address, &call) &&
           call.kind == INSTRUCTION_SYSCALL && call.length == SYSCALL_SIZE &&
           decode_at(memory, address - SIGRETURN_LEAD, &load) &&
           plan_replace(memory, PATCH_BEFORE, &load, plan);
}

bool patch_xrstor(const struct reader *memory, const struct instruction *xrstor, struct patch_plan *plan)
{
    return xrstor->kind == INSTRUCTION_XRSTOR && plan_replace(memory, PATCH_XRSTOR, xrstor, plan);
}

bool patch_detour(const struct instruction *instruction, struct patch_plan *plan)
{
    const bool through_pointer = instruction->rip_offset == 2 && instruction->bytes[0] == OPCODE_GROUP_5;
    enum patch_kind kind = PATCH_MOVE;
    if (instruction->branch_offset != 0)
        kind = PATCH_THUNK;
    else if (through_pointer && instruction->bytes[1] == MODRM_CALL_RIP)
        kind = PATCH_CALL;
    else if (instruction->kind != INSTRUCTION_PLAIN &&
             !(through_pointer && instruction->bytes[1] == MODRM_JMP_RIP))
        return false;
    if (instruction->length < JUMP_SIZE || !plan_replace(NULL, kind, instruction, plan))
        return false;
    plan->stub_low += INSTRUCTION_MAX; /* a branch's displacement counts from its own end */
    return true;
}

uint64_t branch_target(const struct instruction *instruction)
{
    int32_t displacement = 0;
    memcpy(&displacement, instruction->bytes + instruction->branch_offset, sizeof(displacement));
    return instruction->address + instruction->length + displacement;
}

static uint8_t *append(uint8_t *end, const void *bytes, size_t size)
{
    memcpy(end, bytes, size);
    return end + size;
}

static uint8_t *append_moved(uint8_t *code, const struct instruction *instruction, uint64_t address)
{
    uint8_t *end = append(code, instruction->bytes, instruction->length);
    if (instruction->rip_offset != 0) {
        const uint32_t moved =
            (uint32_t)(instruction->address - address) + (uint32_t)rip_displacement(instruction);
        memcpy(code + instruction->rip_offset, &moved, sizeof(moved));
    }
    return end;
}

size_t patch_stub(const struct patch_plan *plan, uint64_t stub, uint32_t site, uint64_t gate,
                  uint8_t code[STUB_MAX], uint8_t *head)
{
    uint8_t *end = code;

    if (plan->kind == PATCH_BEFORE || plan->kind == PATCH_MOVE || plan->kind == PATCH_CALL)
        end = append_moved(code, &plan->replaced, stub);
    else if (plan->kind == PATCH_XRSTOR)
        end = append(code, SPILL, sizeof(SPILL));
    *head = (uint8_t)(end - code);

    uint64_t target = gate;
    if (plan->kind == PATCH_CALL) {
        code[1] = MODRM_JMP_RIP;
        return *head;
    }
    if (plan->kind == PATCH_MOVE) {
        target = plan->replaced.address + plan->replaced.length;
    } else if (plan->kind == PATCH_THUNK) {
        target = branch_target(&plan->replaced);
    } else {
        end = append(end, TAIL_TO_SITE, sizeof(TAIL_TO_SITE));
        end = append(end, &site, sizeof(site));
    }
    /* Aligned, since the program may have set the alignment check flag. */
    const uint8_t padding = (uint8_t)(-(stub + (size_t)(end - code) + sizeof(FAR_JUMP)) % sizeof(target));
    end = append(end, FAR_JUMP, sizeof(FAR_JUMP));
    end[-(int)sizeof(uint32_t)] = padding;
    end = (uint8_t *)memset(end, OPCODE_INT3, padding) + padding;
    end = append(end, &target, sizeof(target));
    return (size_t)(end - code);
}

void patch_jump(const struct patch_plan *plan, uint64_t stub, uint8_t code[INSTRUCTION_MAX])
{
    const struct instruction *replaced = &plan->replaced;
    const size_t length = replaced->length;
    size_t field = 1;

    memset(code, OPCODE_INT3, length);
    code[0] = OPCODE_JMP;
    if (plan->kind == PATCH_THUNK) {
        memcpy(code, replaced->bytes, length);
        field = replaced->branch_offset;
    } else if (plan->kind == PATCH_CALL) { /* the return address stays what it was */
        code[0] = OPCODE_NOP;
        code[1] = OPCODE_CALL;
        field = 2;
    }
    const uint32_t displacement = (uint32_t)(stub - replaced->address - field - sizeof(uint32_t));
    memcpy(code + field, &displacement,
           length - field < sizeof(displacement) ? length - field : sizeof(displacement));
}
