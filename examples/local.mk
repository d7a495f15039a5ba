nobase_dist_pkgdata_DATA += \
	examples/read-latency.stp \
	examples/zlib-errors.stp
