# Installed, because embedded C is compiled against it on the user's machine.
nobase_dist_pkgdata_DATA += runtime/embedded/Kbuild runtime/embedded/embedded.h
