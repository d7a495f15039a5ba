/* SPDX-License-Identifier: GPL-2.0 */
/* The primitives that read the fields of a tracepoint's event. */
#include "runtime/core/run/run.h"

#include "runtime/core/events/event_record.h"

const struct event_record *sonde_cpu_swap_record(struct sonde_cpu *cpu,
						 const struct event_record *record)
{
	const struct event_record *before = cpu->record;

	cpu->record = record;
	return before;
}

const char *sonde_event_bytes(struct sonde_ctx *c, s64 offset, s64 size)
{
	const struct event_record *record = cpu_of(c)->record;

	if (likely(record && (u64)offset <= record->size &&
		   (u64)size <= record->size - (u64)offset))
		return record->data + offset;
	sonde_fail(c, SONDE_ERROR_VALUE, "this probe has no field at offset %d",
		   &(union sonde_value){ .l = offset });
	return NULL;
}

s64 sonde_p_field(struct sonde_ctx *c, s64 offset, s64 size)
{
	const void *bytes = sonde_event_bytes(c, offset, size);

	if (!bytes)
		return 0;
	if (size == sizeof(u64))
		return *(const s64 *)bytes;
	if (size == sizeof(u32))
		return *(const u32 *)bytes;
	return size == sizeof(u16) ? *(const u16 *)bytes : size ? *(const u8 *)bytes : 0;
}

/* A text that fills its field has no NUL. */
void sonde_p_field_text(struct sonde_ctx *c, char *out, s64 offset, s64 size)
{
	const char *text = sonde_event_bytes(c, offset, size);
	u32 length = 0;

	for (; text && length < size && text[length]; length++) {
		if (length == c->string_size - 1) {
			sonde_lose(c, SONDE_LOST_STRINGS);
			break;
		}
		out[length] = text[length];
	}
	out[length] = 0;
}
