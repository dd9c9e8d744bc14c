// SPDX-License-Identifier: GPL-2.0-only
/*
 * leaklab's bench: the console, the programs' output, the counters of a
 * marked region, and a victim that runs in the kernel.
 */
#include <linux/console.h>
#include <linux/fs.h>
#include <linux/init.h>
#include <linux/leaklab.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include <asm/fase.h>
#include <asm/sbi.h>

#include "leaklab_bench.h"

/* As in firmware/device.h. */
enum { FRAME_END = 3, FRAME_CONSOLE };

static long bench_call(enum bench_function function, ulong a, ulong b, ulong c)
{
	return sbi_ecall(BENCH_EXTENSION, function, a, b, c, 0, 0, 0).value;
}

static void bench_console_write(struct console *console, const char *text, uint size)
{
	static char copy[128];

	for (uint part; size; size -= part, text += part) {
		part = min_t(uint, size, sizeof(copy));
		memcpy(copy, text, part);
		bench_call(BENCH_SEND, FRAME_CONSOLE, __pa_symbol(copy), part);
	}
}

static struct console bench_console = {
	.name	= "bench",
	.write	= bench_console_write,
	.flags	= CON_PRINTBUFFER | CON_ENABLED,
	.index	= -1,
};

static int __init bench_console_setup(char *unused)
{
	register_console(&bench_console);
	return 0;
}
early_param("bench_console", bench_console_setup);

static ssize_t bench_write(struct file *file, const char __user *bytes, size_t size, loff_t *at)
{
	for (size_t done = 0, part; done < size; done += part) {
		void *copy;

		part = min(size - done, PAGE_SIZE);
		copy = memdup_user(bytes + done, part);
		if (IS_ERR(copy))
			return PTR_ERR(copy);

		bench_call(BENCH_SEND, iminor(file_inode(file)), __pa(copy), part);
		kfree(copy);
	}

	return size;
}

struct leaklab_counts leaklab_counts;

/* In the order of the host's COUNTERS. */
static struct {
	u64 cycles, instructions, context_switches, traps, status, program;
} region;
static bool region_has_ended;

void leaklab_mark_region(bool begins)
{
	if (begins)
		memset(&region, 0, sizeof(region));
	else if (region_has_ended)
		return;

	region_has_ended = !begins;
	region.cycles = csr_read(CSR_CYCLE) - region.cycles;
	region.instructions = csr_read(CSR_INSTRET) - region.instructions;
	region.context_switches = leaklab_counts.switches - region.context_switches;
	region.traps = leaklab_counts.traps - region.traps;
}

/* As in leaklab_mailbox.h. */
enum { VICTIM_SIDE, CLIENT_SIDE };
struct mailbox {
	u32 turn, operations;
	u8 output;
};

/* The same work as experiments/victims/one_line.c. */
enum { LINE_FOR_0 = 20, LINE_FOR_1 = 41 };
static const u8 table[64][64] __aligned(PAGE_SIZE) = {
	[LINE_FOR_0] = { 0xa0 }, [LINE_FOR_1] = { 0xa1 },
};

DEFINE_STATIC_KEY_FALSE(leaklab_serves);
static struct mailbox *box;
static const u8 *secret, *last_secret;

bool leaklab_serve_request(void)
{
	if (READ_ONCE(box->turn) != VICTIM_SIDE)
		return false;

	fase_critical_begin();
	for (u32 left = box->operations; left; left--) {
		uint line = LINE_FOR_0 + (*secret & 1) * (LINE_FOR_1 - LINE_FOR_0);

		box->output = READ_ONCE(table[line][0]);
	}
	fase_critical_end();

	if (secret != last_secret)
		secret++;
	WRITE_ONCE(box->turn, CLIENT_SIDE);
	return true;
}

static long bench_serve(const void __user *argument)
{
	struct bench_service service;
	struct page *page;

	if (copy_from_user(&service, argument, sizeof(service)))
		return -EFAULT;
	if (box || !service.secret_count || offset_in_page(service.mailbox))
		return -EINVAL;

	secret = vmemdup_user((void __user *)service.secrets, service.secret_count);
	if (IS_ERR(secret))
		return PTR_ERR(secret);
	if (pin_user_pages_fast(service.mailbox, 1, FOLL_WRITE, &page) != 1) {
		kvfree(secret);
		return -EFAULT;
	}

	last_secret = secret + service.secret_count - 1;
	box = page_address(page);
	static_branch_enable(&leaklab_serves);
	WRITE_ONCE(box->turn, CLIENT_SIDE);
	for (;;) {
		set_current_state(TASK_IDLE);
		schedule();
	}
}

static long bench_ioctl(struct file *file, uint request, ulong argument)
{
	switch (request) {
	case BENCH_TAKE_JOB:
		return bench_call(BENCH_AWAIT_JOB, 0, 0, 0);
	case BENCH_FINISH:
		leaklab_mark_region(false);
		region.status = argument & 0xff;
		region.program = argument >> 8;
		/* The SBI layer halts after this frame. */
		return bench_call(BENCH_SEND, FRAME_END, __pa_symbol(&region), sizeof(region));
	case BENCH_SERVE:
		return bench_serve((void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations bench_operations = {
	.write		= bench_write,
	.unlocked_ioctl	= bench_ioctl,
};

static int __init bench_init(void)
{
	bench_call(BENCH_WATCH, __pa_symbol(&leaklab_counts.traps), 0, 0);
	return register_chrdev(BENCH_MAJOR, "bench", &bench_operations);
}
device_initcall(bench_init);
