#!/bin/sh
# A lab host's /usr/local/sbin/runc. A machine without CAP_SYS_RESOURCE may not lower oom_score_adj, which stops runc from
# starting any pod. This asks for 0 instead, and hands over to the next runc on the PATH.
previous=
for argument; do
  case $previous in
    --bundle) specification=$argument/config.json ;;
    --process) specification=$argument ;;
  esac
  previous=$argument
done
if [ -n "${specification-}" ]; then sed -i -E 's/"oomScoreAdj":-[0-9]+/"oomScoreAdj":0/' "$specification"; fi
PATH=${PATH#*/usr/local/sbin:} exec runc "$@"
