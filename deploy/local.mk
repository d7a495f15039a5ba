deploydir = $(pkgdatadir)/deploy
dist_deploy_DATA = deploy/daemonset.yaml deploy/rbac.yaml

unitdir = $(prefix)/lib/systemd/system
unit_DATA = deploy/sonde@.service deploy/sonde-serve@.service
$(unit_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|[@]bindir@|$(bindir)|' $< >$@

# Leaves the image for Kubernetes in sonde-image.tar. An installed tree can be moved.
IMAGE = localhost/sonde:latest
.PHONY: image
image: all
	rm -rf image-tree && $(MAKE) install DESTDIR='$(abs_top_builddir)/image-tree/all'
	$(MKDIR_P) image-tree/root && mv 'image-tree/all$(prefix)' image-tree/root/usr
	'$(srcdir)/deploy/image' image-tree/root '$(IMAGE)' >sonde-image.tar
	rm -rf image-tree

CLEANFILES += $(unit_DATA) sonde-image.tar
EXTRA_DIST += deploy/image $(unit_DATA:=.in)
