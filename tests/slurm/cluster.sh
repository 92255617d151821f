#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm: cluster.sh COMMAND...
# Needs root, and Debian's slurm-wlm, munge and iproute2. It all lives in namespaces of its own, which have no
# network but loopback, and in which every process ends with the command.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [[ -z ${TENSORGRADE_TEST_CLUSTER:-} ]]; then
  for program in slurmctld slurmd munged ip; do
    command -v $program >/dev/null || { echo "$program is missing: apt-get install slurm-wlm munge iproute2" >&2; exit 2; }
  done
  [[ $EUID == 0 ]] || { echo "Run this as root." >&2; exit 2; }
  TENSORGRADE_TEST_CLUSTER=$(mktemp -d)
  export TENSORGRADE_TEST_CLUSTER
  trap 'rm -rf "$TENSORGRADE_TEST_CLUSTER"' EXIT
  unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
  exit
fi

state=$TENSORGRADE_TEST_CLUSTER
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo refuses IPv4 where 127.0.0.1 is the only address

chmod 755 "$state"
mungekey --create --keyfile="$state/munge.key"
munged --key-file="$state/munge.key" --socket="$state/munge" --pid-file="$state/munged.pid" \
  --log-file="$state/munged.log" --seed-file="$state/munged.seed"

export SLURM_CONF=$state/slurm.conf
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf" # the default, v2, wants systemd even when no plugin uses it
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state/munge
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=grading Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd

for _ in {1..60}; do
  if [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; then
    "$@"
    exit
  fi
  sleep 0.5
done
tail "$state"/*.log >&2
echo "Slurm did not start." >&2
exit 2
