EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules debian/source/format
EXTRA_DIST += debian/sonde-stap.links

# Builds the packages from what a release would hold, and leaves them in DEB_FOLDER.
DEB_FOLDER = $(abs_top_builddir)/deb
.PHONY: deb
deb:
	rm -rf '$(DEB_FOLDER)/source' && $(MKDIR_P) '$(DEB_FOLDER)'
	$(MAKE) distdir distdir='$(DEB_FOLDER)/source'
	cd '$(DEB_FOLDER)/source' && env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS dpkg-buildpackage -b --no-sign
	rm -rf '$(DEB_FOLDER)/source'
