// SPDX-License-Identifier: GPL-2.0
/* Recasts .debug_frame as .eh_frame, the one form that handlers read. */
#include "debuginfo/code/address.h"
#include "debuginfo/go/frame_rules.h"
#include "lib/vec.h"
#include "runtime/abi/control.h"
#include "console/live/images.h"

#define COMMON_ID 0xffffffff
#define WITH_SIZES 4 /* the version that adds two bytes after the augmentation */
#define MAX_RULES (64 << 20)

struct common {
	uint32_t old, new; /* its offsets */
};

struct recasting {
	struct arena arena;
	struct strbuf out;
	VEC(struct common) commons;
};

static void add_32(struct strbuf *out, uint32_t number)
{
	strbuf_add(out, &number, sizeof(number));
}

/* The body starts with the version. Nothing but its end is known of one with an augmentation. */
static void add_common(struct recasting *recasting, uint32_t offset, struct bytes body)
{
	const size_t head = bytes_number(body, 0, 1) == WITH_SIZES ? 4 : 2;

	if (body.size < head || body.data[1])
		return;
	vec_push(&recasting->arena, &recasting->commons, { offset, recasting->out.len });
	add_32(&recasting->out, 4 + 2 + body.size - head);
	add_32(&recasting->out, 0);
	strbuf_add(&recasting->out, "\3", 2);
	strbuf_add(&recasting->out, body.data + head, body.size - head);
}

/* A linker leaves 0 for the address of code that it has dropped. */
static void add_function(struct recasting *recasting, uint32_t common, struct bytes body)
{
	const struct common *commons = recasting->commons.v;
	uint32_t at = COUNT_PASSING(i, recasting->commons.n, commons[i].old < common);

	if (at == recasting->commons.n || commons[at].old != common || !bytes_number(body, 0, 8))
		return;
	add_32(&recasting->out, 4 + body.size);
	add_32(&recasting->out, recasting->out.len - commons[at].new);
	strbuf_add(&recasting->out, body.data, body.size);
}

static struct bytes rules_of(struct object *object, struct strbuf *room)
{
	if (!object->is_go)
		return object_debug_frame(object);
	go_frame_rules(object, room);
	return strbuf_bytes(room);
}

void image_compose_rules(struct images *images, struct image *image, u32 id, struct strbuf *message)
{
	struct object *object = image_object(images, image);
	STRBUF(room);
	const struct bytes section = object ? rules_of(object, &room) : (struct bytes){};
	struct sonde_rules_message head = { .header.type = SONDE_MESSAGE_RULES, .image = id };
	struct recasting recasting = {};

	for (size_t at = 0, size;
	     (size = bytes_number(section, at, 4)) > 4 && size <= section.size - at - 4;
	     at += 4 + size) {
		const struct bytes body = { section.data + at + 8, size - 4 };
		const uint32_t common = bytes_number(section, at + 4, 4);

		if (common == COMMON_ID)
			add_common(&recasting, at, body);
		else
			add_function(&recasting, common, body);
	}
	head.size = recasting.out.len;
	head.header.size = ROUND_UP(sizeof(head) + head.size, 8);
	if (head.size && head.size <= MAX_RULES) {
		strbuf_add(message, &head, sizeof(head));
		strbuf_add(message, recasting.out.data, head.size);
		strbuf_repeat(message, '\0', head.header.size - sizeof(head) - head.size);
	}
	strbuf_deinit(&recasting.out);
	arena_deinit(&recasting.arena);
}
