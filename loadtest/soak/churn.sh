#!/bin/sh
# Under churn the server's memory, tasks and open files are flat, and afterwards it gives back every room, task and file.
# shellcheck source=loadtest/soak/common.sh
. "$(dirname "$0")/common.sh"

start_server
idle_tasks=$(metric ledger_tasks) idle_files=$(open_files)
play "${SOAK_SECONDS:-600}" --churn
expect "resumes" "$(reported churn ' \([0-9]*\) resumes')" '>' 0
expect "new rooms" "$(reported churn ' \([0-9]*\) new rooms')" '>' 0

# The first quarter is left out, since rooms pile up until the first of them is freed, a minute in.
expect "memory in the last quarter, kB" "$(peak 1 4)" '<=' "1.1 * $(peak 1 2) + 2048"
expect "open files in the last quarter" "$(peak 3 4)" '<=' "$(peak 3 2) + 4 * $raids"
# In the last seconds all the bots leave at once, and each closing connection has a task. Those are checked below.
head -n -10 "$scratch/samples" >"$scratch/playing" && mv "$scratch/playing" "$scratch/samples"
expect "tasks in the last quarter" "$(peak 2 4)" '<=' "1.25 * $(peak 2 2)"

# A dropped connection takes 15 s to time out, and its seat is then held for 30 s.
for _ in $(seq 90); do
    [ "$(metric ledger_rooms)" = 0 ] && [ "$(metric ledger_tasks)" = "$idle_tasks" ] && break
    sleep 1
done
expect "rooms afterwards" "$(metric ledger_rooms)" == 0
expect "tasks afterwards" "$(metric ledger_tasks)" '<=' "$idle_tasks"
expect "open files afterwards" "$(open_files)" '<=' "$idle_files"
finish
