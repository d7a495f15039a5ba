#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What machine/linux/packages.c does, for bootstrap and configure, which run before anything is built.
# The PACKAGEs are Debian's names.
#
#   packages.sh installer            this system's installer, then its option for asking nothing
#   packages.sh names PACKAGE...     this system's names, one to a line
#   packages.sh command PACKAGE...   how to install them
set -eu

table=$(dirname "${BASH_SOURCE[0]}")/packages.def

# rows KIND: prints their fields, with commas between them.
rows() {
	sed -n "/^$1(/ { s/^$1(//; s/)\$//; s/\", \"/,/g; s/\"//g; p }" "$table"
}

os_release() {
	local file=/etc/os-release

	[[ -e $file ]] || file=/usr/lib/os-release
	sed -n "s/^$1=//p" "${SONDE_OS_RELEASE:-$file}" 2>/dev/null | tr -d "\"'\r"
}

# Sets $column, $installer and $unasked. A system of no known family gets Debian's names.
find_system() {
	local ids id known

	read -ra ids <<<"$(os_release ID) $(os_release ID_LIKE)"
	for id in "${ids[@]}"; do
		column=0
		while IFS=, read -r known installer unasked; do
			[[ $id != "$known" ]] || return 0
			((++column))
		done <<<"$(rows SYSTEM)"
	done
	column=0 installer='' unasked=''
}

names() {
	local packages package row own

	packages=$(rows PACKAGE)
	for package; do
		IFS=, read -ra row <<<"$(grep -m 1 "^$package," <<<"$packages")"
		own=${row[column]:-$package}
		[[ $own == - ]] || tr ' ' '\n' <<<"$own"
	done | sort -u
}

find_system
case $1 in
installer) printf '%s\n' "$installer" "$unasked" ;;
names) names "${@:2}" ;;
command) echo "${installer:-Debian has it in} $(names "${@:2}" | paste -sd ' ')" ;;
esac
