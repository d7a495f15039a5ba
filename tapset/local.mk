nobase_dist_pkgdata_DATA += \
	tapset/clocks.stp \
	tapset/context.stp \
	tapset/logging.stp \
	tapset/strings.stp
