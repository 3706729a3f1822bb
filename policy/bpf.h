/* Runs the classic BPF of a seccomp filter, as the kernel would. The code is the program's, and need not have
 * been checked: it cannot loop, and an instruction that the kernel would reject ends it with a kill. */
#ifndef LZBOX_POLICY_BPF_H
#define LZBOX_POLICY_BPF_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the filter's result: an action and its data. */
uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *data);

#endif
