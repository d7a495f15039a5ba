/* SPDX-License-Identifier: GPL-2.0 */
/* Binary search, for code that cannot have lib/util.h. */
#ifndef SONDE_CORE_SEARCH_H
#define SONDE_CORE_SEARCH_H

#ifndef COUNT_PASSING
/* How many items i below count pass the test. Those that do must come before the others. */
#define COUNT_PASSING(i, count, test)                                \
	({                                                           \
		__SIZE_TYPE__ low_ = 0, high_ = (count);             \
		while (low_ < high_) {                               \
			__SIZE_TYPE__ i = low_ + (high_ - low_) / 2; \
			if (test)                                    \
				low_ = i + 1;                        \
			else                                         \
				high_ = i;                           \
		}                                                    \
		low_;                                                \
	})
#endif

#endif
