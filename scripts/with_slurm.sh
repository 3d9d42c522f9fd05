#!/bin/bash
# Run a command beside a private one-node Slurm that listens on loopback only:
#
#   sudo scripts/with_slurm.sh udsr solve data.csv -m seed=0,1 hydra/launcher=slurm_cpu
#
# It installs Debian's Slurm packages if they are missing. The cluster lives in a temporary folder
# and ends with the command, which finds it through SLURM_CONF.
set -euo pipefail

fail() { echo "$0: $1" >&2; exit 2; }

[ $# -gt 0 ] || fail "give the command to run."
[ "$(id -u)" = 0 ] || fail "slurmd needs root."
# Slurm listens on the address of the host's name.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
[[ $address == 127.* ]] || fail "$(hostname) must resolve to a loopback address, not '$address'."

PATH=$PATH:/usr/sbin
if ! type munged slurmctld slurmd sbatch >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        munge slurmctld slurmd slurm-client >/dev/null
fi

home=$(mktemp -d)
chmod 755 "$home"  # munged insists that its socket be reachable
mkdir "$home/state" "$home/spool"
export SLURM_CONF=$home/slurm.conf
# Tells the tests that this cluster is theirs to use.
export UDSR_TEST_SLURM=1

cat >"$SLURM_CONF" <<CONF
ClusterName=udsr
SlurmctldHost=localhost($address)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
# No control groups, so that it runs in a container.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
# So that a small sweep needs several arrays.
MaxArraySize=4
NodeName=localhost NodeAddr=$address CPUs=$(env -u OMP_NUM_THREADS nproc) RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
# A job in this partition pre-empts those in the other.
PartitionName=urgent Nodes=ALL PriorityTier=2 MaxTime=INFINITE State=UP
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=5
CONF

daemons=()
stop() {
    status=$?
    set +e
    [ $status = 0 ] || tail -n 20 "$home"/*.log >&2
    if [ ${#daemons[@]} = 3 ]; then
        timeout 10 scancel --user=root --signal=KILL --full
        timeout 10 scancel --user=root
        # slurmd would wait for ever on a job that can no longer report its end.
        timeout 20 sh -c 'while [ -n "$(squeue --noheader)" ]; do sleep 0.3; done'
    fi
    kill "${daemons[@]}"
    wait
    rm -rf "$home"
    exit $status
}
trap stop EXIT

await() {
    for _ in $(seq 100); do
        if eval "$1"; then return; fi
        sleep 0.3
    done
    fail "$2 did not start."
}

(umask 077 && head -c 1024 /dev/urandom >"$home/munge.key")
munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munge.seed" >"$home/munged.log" 2>&1 &
daemons+=($!)
await '[ -S "$home/munge.socket" ]' munged
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
daemons+=($!)
await '[ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]' Slurm

"$@"
