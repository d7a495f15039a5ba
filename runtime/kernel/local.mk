# Installed, because kbuild compiles them on the user's machine.
nobase_dist_pkgdata_DATA += \
	runtime/kernel/Kbuild \
	runtime/kernel/module.c
