/* Every descriptor of every process in the reader's pid namespace, as /proc/PID/fd has them. */
#include <linux/bpf.h>
#include <linux/magic.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "lookup/descriptors_abi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct super_block {
	unsigned long s_magic;
};
struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
};
struct file {
	struct inode *f_inode;
};
struct upid {
	int nr;
};
struct pid {
	unsigned int level;
	struct upid numbers[1];
};
struct task_struct {
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct files_struct *files;
	int pid, tgid;
	char comm[16];
};
#pragma clang attribute pop

/* The context of an iterator is a stable interface. */
struct bpf_iter_meta {
	struct seq_file *seq;
};

struct task_file_context {
	struct bpf_iter_meta *meta __attribute__((aligned(8)));
	struct task_struct *task __attribute__((aligned(8)));
	__u32 fd __attribute__((aligned(8)));
	struct file *file __attribute__((aligned(8)));
};

/* How deep the reader's pid namespace lies; found with the first descriptor. */
static int level = -1;

static __always_inline __u32 visible_pid(struct task_struct *leader)
{
	__u32 pid = 0;

	if (level < 0)
		level = (int)BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_pid,
					   level);

	struct pid *ids = BPF_CORE_READ(leader, thread_pid);

	bpf_probe_read_kernel(&pid, sizeof(pid),
			      (char *)ids->numbers + level * bpf_core_type_size(struct upid));
	return pid;
}

SEC("iter/task_file")
int list_descriptors(struct task_file_context *context)
{
	struct task_struct *task = context->task;
	struct file *file = context->file;

	if (!task || !file)
		return 0;

	struct task_struct *leader = task->group_leader;
	struct inode *inode = file->f_inode;

	/* Another thread speaks for the process only once the main one has exited. */
	if (task->pid != task->tgid && leader->files)
		return 0;

	struct descriptor_record record = {
		.pid = visible_pid(leader),
		.fd = context->fd,
		.target = inode->i_sb->s_magic == SOCKFS_MAGIC ? (__u32)inode->i_ino : ~0U,
	};

	__builtin_memcpy(record.name, leader->comm, sizeof(record.name));
	bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}

char licence[] SEC("license") = "Dual MIT/GPL";
