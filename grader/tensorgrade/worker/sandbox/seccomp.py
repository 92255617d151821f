"""An allow-list of system calls: files, memory, time and threads, but no processes, signals or sockets."""

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct
import termios

from tensorgrade import linux

# Both the x86-64 and the aarch64 spellings. Left out on purpose, since Landlock does not guard them:
# chmod, chown, utime, setxattr and truncate. Left out because they evade the size limits: memfd_create, fallocate.
ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close close_range sendfile
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask ftruncate fsync fdatasync
    flock fadvise64 dup dup2 dup3 pipe pipe2 eventfd2 poll ppoll select pselect6
    epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait recvfrom sendto getsockname getsockopt shutdown
    brk mmap munmap mremap mprotect madvise msync mincore membarrier get_mempolicy
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity sched_getparam
    sched_getscheduler sched_get_priority_max sched_get_priority_min getcpu exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack pause alarm setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit getrandom
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp uname sysinfo
"""
CLONE_THREAD, PR_SET_NAME = 0x10000, 15
SET_MODE_FILTER, ALL_THREADS = 1, 1
# Others can aim a signal at another process (F_SETOWN, FIOSETOWN) or change a file's flags.
FCNTLS = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL)
IOCTLS = (termios.TCGETS, termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)


class Filter:
    """Compiled once in the server; a worker only hands the bytes to the kernel. Raises where there is no seccomp."""

    def __init__(self, *, gpu: bool) -> None:
        import pyseccomp
        from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

        rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))
        with contextlib.suppress(
            OSError
        ):  # a binary tree, from libseccomp 2.5 on, which the kernel loads twice as fast
            rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)
        for name in ALLOWED.split():
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:  # an older libseccomp lacks the newest
                rules.add_rule(ALLOW, name)
        rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
        rules.add_rule(ERRNO(errno.ENOSYS), "clone3")  # its flags cannot be inspected; libc then falls back on clone
        rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
        rules.add_rule(ALLOW, "prctl", Arg(0, EQ, PR_SET_NAME))
        # asyncio needs a stream pair. A datagram pair could send to any unix socket.
        rules.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
        # Before version 3, Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read.
        for name, flags in (("open", 1), ("openat", 2)):
            rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
        for command in FCNTLS:
            rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
        for command in IOCTLS:
            rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, command))
        if gpu:
            for kind in (0x00, 0x46):  # the requests of NVIDIA's memory manager and of its driver
                rules.add_rule(ALLOW, "ioctl", Arg(1, MASKED_EQ, 0xFF00, kind << 8))
        reading, writing = os.pipe()  # which holds far more than a filter
        with open(writing, "wb") as file:
            rules.export_bpf(file)
        with open(reading, "rb") as file:
            self._code = ctypes.create_string_buffer(file.read())
        self._program = struct.pack("HP", len(self._code) // 8, ctypes.addressof(self._code))
        self._number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")

    def enforce(self) -> None:
        linux.call("syscall", self._number, SET_MODE_FILTER, ALL_THREADS, self._program)
