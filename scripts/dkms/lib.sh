# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the scripts of this folder share. A driver is named for its folder.

# shellcheck disable=SC2034 # used by those scripts
ALL_DRIVERS="efa mlx5 hns"
# shellcheck disable=SC2034 # the status of DKMS for a kernel that it skips
SKIPPED=77

module_of()
{
	case $1 in
	efa) echo efa ;;
	mlx5) echo mlx5_ib ;;
	hns) echo hns-roce-hw-v2 ;;
	esac
}

say()
{
	echo "verbena: $*" >&2
}

stop()
{
	say "$@"
	exit 1
}

# usage: kernel_has KDIR OPTION
kernel_has()
{
	grep -qs "^CONFIG_$2=[ym]" "$1/include/config/auto.conf"
}

# Prints the file, if any, that takes precedence over a kernel's own module.
# It does not ask modinfo: depmod may not have run for a new kernel yet.
#
# usage: replacement_of RELEASE MODULE
replacement_of()
{
	set -- "${KMODULES:-/lib/modules/$1}" "$2"
	find "$1/updates" "$1/extra" "$1/weak-updates" \
		\( -name "$2.ko" -o -name "$2.ko.*" \) 2>/dev/null | head -n 1
}

# Prints VERSION RELEASE ARCH for each kernel that has Verbena installed.
installations()
{
	dkms status -m verbena |
		sed -n 's|^verbena/\([^,]*\), \([^,]*\), \([^:]*\): installed.*|\1 \2 \3|p'
}

# Prints the versions that DKMS knows, whether installed or not.
registered_versions()
{
	dkms status -m verbena | sed -n 's|^verbena/\([^,:]*\).*|\1|p' | sort -u
}

# DKMS leaves the initramfs alone, and what that loads comes first.
#
# usage: mention_initramfs RELEASE MODULE...
mention_initramfs()
{
	initramfs=/boot/initrd.img-$1 refresh="update-initramfs -u -k $1"
	shift
	names=$(echo "$*" | tr ' ' '|')
	if lsinitramfs "$initramfs" 2>/dev/null | grep -Eq "/($names)\.ko"; then
		say "$initramfs still has the previous driver; run '$refresh'"
	fi
}
