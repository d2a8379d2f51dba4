#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Stands in for ssh, as guests have no sshd: mpi_agent.sh HOST COMMAND...
# The other host's mpi.sh runs the command, which starts a daemon.
set -eu

cd "$(dirname "$0")"
shift
echo "$*" >daemon.new
mv daemon.new daemon
