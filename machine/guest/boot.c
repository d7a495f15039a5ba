// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/boot.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/cache.h"
#include "lib/decompress.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/table.h"
#include "machine/guest/protocol.h"

#define MAX_FILE_SIZE ((size_t)256 << 20)
#define MAX_IMAGE_SIZE ((size_t)1 << 30)

/* What init needs to reach the host. Each is a module, or else has to be built in. */
static const struct driver {
	const char *module, *option;
} drivers[] = {
	{ "virtio_pci", "CONFIG_VIRTIO_PCI" },	    { "virtio_console", "CONFIG_VIRTIO_CONSOLE" },
	{ "9pnet_virtio", "CONFIG_NET_9P_VIRTIO" }, { "9p", "CONFIG_9P_FS" },
	{ "overlay", "CONFIG_OVERLAY_FS" },
};

/* What the kernel needs to start init, and to tell us if it cannot. None can be a module. */
static const char *const built_ins[] = {
	"CONFIG_BINFMT_ELF", "CONFIG_BLK_DEV_INITRD",	   "CONFIG_DEVTMPFS",
	"CONFIG_PCI",	     "CONFIG_SERIAL_8250_CONSOLE", "CONFIG_TMPFS",
};

struct initramfs {
	struct arena *arena;
	const struct kernel *kernel;
	struct strbuf archive;
	struct table stems; /* module name -> its path without a suffix; NULL once it is added */
	unsigned int n_files, n_modules;
};

static void pad(struct strbuf *archive)
{
	strbuf_repeat(archive, '\0', -archive->len % 4);
}

/* An entry of a "newc" cpio archive: thirteen numbers, the name and the data. */
static void add_file(struct initramfs *fs, const char *name, mode_t mode, const struct strbuf *data)
{
	const uint32_t fields[13] = {
		[0] = ++fs->n_files, [1] = mode, [4] = 1, [6] = data->len, [11] = strlen(name) + 1,
	};

	strbuf_adds(&fs->archive, "070701");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		strbuf_addf(&fs->archive, "%08x", fields[i]);
	strbuf_add(&fs->archive, name, strlen(name) + 1);
	pad(&fs->archive);
	strbuf_add(&fs->archive, strbuf_str(data), data->len);
	pad(&fs->archive);
}

/* In a module's name, "-" and "_" are the same. */
static char *module_key(struct arena *arena, const char *name)
{
	char *key = arena_strdup(arena, name);

	for (char *dash = key; (dash = strchr(dash, '-'));)
		*dash = '_';
	return key;
}

/* Packages and build folders both have modules.order, though its lines end in .ko or in .o. */
static void list_modules(struct initramfs *fs)
{
	const char *tree = fs->kernel->modules;
	char *rest, *line;
	STRBUF(order);

	if (!tree ||
	    file_read(arena_printf(fs->arena, "%s/modules.order", tree), &order, MAX_FILE_SIZE))
		return;
	for (rest = order.data; (line = strsep(&rest, "\n"));) {
		char *stem = arena_printf(fs->arena, "%s/%s", tree, line);
		char *name = strrchr(stem, '/') + 1;

		*strchrnul(name, '.') = '\0';
		table_set(fs->arena, &fs->stems, module_key(fs->arena, name), stem);
	}
}

static int read_module(struct arena *arena, const char *stem, struct strbuf *module)
{
	static const char *const suffixes[] = { "xz", "zst", "gz" };
	STRBUF(packed);

	if (!file_read(arena_printf(arena, "%s.ko", stem), module, MAX_FILE_SIZE))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (!file_read(arena_printf(arena, "%s.ko.%s", stem, suffixes[i]), &packed,
			       MAX_FILE_SIZE))
			return decompress(packed.data, packed.len, module);
	return -1;
}

/* Returns the list, with commas, from the module's .modinfo. */
static char *dependencies(struct arena *arena, const struct strbuf *module)
{
	static const char tag[] = "\0depends=";
	const char *found = memmem(strbuf_str(module), module->len, tag, sizeof(tag) - 1);

	return found && found[sizeof(tag) - 1] ? arena_strdup(arena, found + sizeof(tag) - 1) :
						 NULL;
}

/* Numbers the modules in the order in which init is to load them. */
static int add_module(struct initramfs *fs, const char *name, struct failure *why)
{
	const char *stem = table_get(&fs->stems, name);
	char *needs, *need;
	STRBUF(module);

	if (!stem)
		return 0;
	table_set(fs->arena, &fs->stems, name, NULL);
	if (read_module(fs->arena, stem, &module)) {
		failure_set(why, "a guest needs the module %s.ko, which is missing or damaged",
			    stem);
		return remedy(why, "install or build all modules of kernel %s",
			      fs->kernel->release);
	}
	for (needs = dependencies(fs->arena, &module); (need = strsep(&needs, ","));)
		if (add_module(fs, module_key(fs->arena, need), why))
			return -1;
	add_file(fs, arena_printf(fs->arena, INITRAMFS_MODULE, fs->n_modules++), S_IFREG | 0644,
		 &module);
	return 0;
}

/* Without a configuration to say so, only the boot can show what is missing. */
static bool is_not_built_in(const struct initramfs *fs, const char *option)
{
	return fs->kernel->config && !streq(kernel_config(fs->arena, fs->kernel, option), "y");
}

static int check_kernel(struct initramfs *fs, struct failure *why)
{
	STRBUF(lacking);

	for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++)
		if (is_not_built_in(fs, built_ins[i]))
			strbuf_addf(&lacking, " %s", built_ins[i]);
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!table_get(&fs->stems, drivers[i].module) &&
		    is_not_built_in(fs, drivers[i].option))
			strbuf_addf(&lacking, " %s", drivers[i].option);
	if (!lacking.len)
		return 0;
	failure_set(why, "kernel %s cannot be a guest, since it lacks%s", fs->kernel->release,
		    lacking.data);
	return remedy(why, "build it with each set to y, or name another kernel");
}

static int add_everything(struct initramfs *fs, struct failure *why)
{
	const char *path = boot_init_program(fs->arena);
	STRBUF(init);

	if (file_read(path, &init, MAX_FILE_SIZE))
		return fail_errno(why, "cannot read %s", path);
	add_file(fs, "init", S_IFREG | 0755, &init);
	list_modules(fs);
	if (check_kernel(fs, why))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (add_module(fs, drivers[i].module, why))
			return -1;
	add_file(fs, "TRAILER!!!", 0, &(struct strbuf){});
	return 0;
}

static int save(const char *folder, const char *name, const struct strbuf *data,
		struct failure *why)
{
	autofree char *path = xasprintf("%s/%s", folder, name);

	if (file_write(path, data->data, data->len, 0600))
		return fail_errno(why, "cannot write %s", path);
	return 0;
}

static int fill_initramfs(const char *folder, void *kernel, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct initramfs fs = { .arena = &arena, .kernel = kernel };
	int result = add_everything(&fs, why) ?: save(folder, "initramfs", &fs.archive, why);

	strbuf_deinit(&fs.archive);
	return result;
}

/* Gives the kernel in a form that boots without unpacking itself. Returns false if it has none. */
static bool unpack_kernel(const struct kernel *kernel, struct strbuf *unpacked)
{
	const char *option = kernel->cpu->guest->direct_boot_option;
	struct arena arena __cleanup(arena_deinit) = {};
	struct bytes payload;
	STRBUF(image);

	if (!option || !streq(kernel_config(&arena, kernel, option), "y") ||
	    file_read(kernel->image, &image, MAX_IMAGE_SIZE))
		return false;
	payload = kernel->cpu->kernel->boot_payload(strbuf_bytes(&image));
	return payload.size && !decompress(payload.data, payload.size, unpacked);
}

/* Stays empty for a kernel that has no quick way to boot. */
static int fill_unpacked(const char *folder, void *kernel, struct failure *why)
{
	STRBUF(image);

	return unpack_kernel(kernel, &image) ? save(folder, "vmlinux", &image, why) : 0;
}

/* Returns the path of the one file in an entry, made from the kernel and from another input. */
static const char *cached(struct arena *arena, const char *name, const struct kernel *kernel,
			  const char *input, cache_fill_fn *fill, struct failure *why)
{
	struct cache_key *key = cache_key_create(arena, name);
	const char *folder;

	cache_key_add_file(key, kernel->image);
	cache_key_add_file(key, input);
	folder = cache_get(key, fill, (void *)kernel, why);
	return folder ? arena_printf(arena, "%s/%s", folder, name) : NULL;
}

const char *boot_init_program(struct arena *arena)
{
	return arena_printf(arena, "%s/sonde-init", helper_folder());
}

int boot_prepare(struct arena *arena, const struct kernel *kernel, enum boot_style style,
		 struct boot *boot, struct failure *why)
{
	const char *unpacked;

	if (!kernel->image) {
		failure_set(why, "kernel %s has no image here to boot", kernel->release);
		return remedy(why, "install or build its image, or name another kernel");
	}
	if (access(kernel->image, R_OK)) {
		failure_set_errno(why, "cannot read %s", kernel->image);
		return remedy(why, "have root make it readable, or name another kernel");
	}
	*boot = (struct boot){ .kernel = kernel, .image = kernel->image };
	boot->initramfs =
		cached(arena, "initramfs", kernel, boot_init_program(arena), fill_initramfs, why);
	if (!boot->initramfs)
		return -1;
	if (style == BOOT_FAITHFUL)
		return 0;
	unpacked = cached(arena, "vmlinux", kernel, kernel->config, fill_unpacked, why);
	if (!unpacked)
		return -1;
	if (file_exists(unpacked))
		boot->image = unpacked;
	return 0;
}
