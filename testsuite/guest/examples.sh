# SPDX-License-Identifier: GPL-2.0
# The scripts in examples/.

test_read_latency() {
	run sonde --vm="$KERNEL" "$SOURCE/examples/read-latency.stp" \
		-c 'dd if=/dev/zero of=/dev/null count=5000 status=none'
	expect_status 0
	expect_match stdout '^vfs_read: 50[0-9][0-9] calls, median [1-9][0-9]* ns, p99 [1-9][0-9]* ns$'
	expect_match stdout '\|@{10,} +[0-9]+$'
}

test_zlib_errors() {
	gcc -x c -o unzip - -lz <<-'EOF'
		#include <zlib.h>
		int main(void)
		{
			Bytef packed[99], plain[99];
			uLongf size = sizeof(packed), room = sizeof(plain);

			compress(packed, &size, (Bytef *)"some text", 9);
			uncompress(plain, &room, packed, size);
			uncompress(plain, &room, packed, size - 1);
			return uncompress(plain, &room, packed + 1, size) != Z_DATA_ERROR;
		}
	EOF
	run sonde --vm="$KERNEL" -g "$SOURCE/examples/zlib-errors.stp" -c ./unzip
	expect_status 0
	expect_stdout 'unzip: inflate returned -5, buffer error' 'unzip: inflate returned -3, data error'
}
