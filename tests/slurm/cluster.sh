#!/bin/sh
# A one-node Slurm on loopback, as root, with all its files in DIR. Usage: cluster.sh start|stop DIR
set -e
D=$(realpath -m "$2"); export SLURM_CONF=$D/slurm.conf
if [ "$1" = stop ]; then
  scancel --user="$(id -un)" || true; sleep 3
  for n in slurmd slurmctld munged; do kill "$(cat "$D/$n.pid")" || true; done; exit
fi
mkdir -p "$D/state" "$D/spool"; H=$(hostname -s)
[ -f "$D/munge.key" ] || mungekey --create --keyfile="$D/munge.key"
munged --force --key-file="$D/munge.key" --socket="$D/munge.sock" --pid-file="$D/munged.pid" \
  --log-file="$D/munged.log" --seed-file="$D/munged.seed"
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$H(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$D/munge.sock
StateSaveLocation=$D/state
SlurmdSpoolDir=$D/spool
SlurmctldPidFile=$D/slurmctld.pid
SlurmdPidFile=$D/slurmd.pid
SlurmctldLogFile=$D/slurmctld.log
SlurmdLogFile=$D/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=2
ReturnToService=2
KillWait=10
JobCompType=jobcomp/filetxt
JobCompLoc=$D/jobs.txt
NodeName=$H NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
slurmctld; slurmd
until [ "$(sinfo -h -o %t 2>/dev/null)" = idle ]; do sleep 1; done
