// SPDX-License-Identifier: GPL-2.0
#include "runtime/abi/primitives.h"
#include "translator/passes.h"

#define TYPE_OF_void TYPE_VOID
#define TYPE_OF_long TYPE_LONG
#define TYPE_OF_string TYPE_STRING
#define TYPE_OF_none TYPE_UNKNOWN
#define FIVE_TYPES(_, a, b, c, d, e, ...)                                       \
	{                                                                       \
		TYPE_OF_##a, TYPE_OF_##b, TYPE_OF_##c, TYPE_OF_##d, TYPE_OF_##e \
	}
#define COUNT(...) SONDE_C_SIXTH(__VA_ARGS__, 5, 4, 3, 2, 1, 0)

static const struct primitive primitives[] = {
#define PRIMITIVE(need, flags, result, name, ...) \
	{ #name,                                  \
	  SONDE_CAN_##need,                       \
	  flags,                                  \
	  TYPE_OF_##result,                       \
	  COUNT(_, ##__VA_ARGS__),                \
	  FIVE_TYPES(_, ##__VA_ARGS__, none, none, none, none, none) },
#include "runtime/abi/primitives.def"
#undef PRIMITIVE
};

const struct primitive *primitive_find(const char *name)
{
	if (!starts_with(name, "__"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (streq(primitives[i].name, name + 2))
			return &primitives[i];
	return NULL;
}
