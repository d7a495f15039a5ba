# SPDX-License-Identifier: GPL-2.0
# Debian's programs give the same results with probes on all of their functions.

# every POINT: a script that counts the calls and returns of all functions there.
every() {
	local point

	echo 'global calls, returns'
	for point; do
		echo "probe $point.function(\"*\").call { calls++ }"
		echo "probe $point.function(\"*\").return { returns <<< gettimeofday_ns() - @entry(gettimeofday_ns()) }"
	done
	echo 'probe end { println(calls > 1000 && @count(returns) > 1000 ? "busy" : "idle") }'
}

test_sqlite() {
	need sqlite3
	cat >work.sql <<-'END'
		create table t(a integer primary key, b text, c real);
		with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
		insert into t select i, printf('%x', i * 7919 % 1009), i / 7.0 from n;
		create index by_b on t(b);
		select count(*), sum(c), max(b) from t;
		select x.b, count(*), avg(y.c) from t x join t y on x.b = y.b group by 1 order by 2, 1 limit 9;
		select json_group_array(a) from t where b glob '3?f';
	END
	sqlite3 <work.sql >expected
	run sonde --runtime=user -w -o counted -c 'sqlite3 -init work.sql :memory: .quit' \
		-e "$(every 'process.library("libsqlite3.so*")' 'process.library("libc.so.6")')"
	expect_status 0
	expect_stdout <expected
	expect_file counted busy
}

redis() {
	redis-cli -p "$port" "$@"
}

# The package of tools has the server too, and starts no service.
start_redis() {
	port=$((20000 + $$ % 10000))
	ln -s "$(command -v redis-check-rdb)" redis-server
	./redis-server --bind 127.0.0.1 --port "$port" --save '' --enable-debug-command local >log &
	server=$!
	eventually grep -qs 'Ready to accept\|Failed listening' log
	grep -q Ready log || skip "port $port is taken"
}

load_redis() {
	redis flushall
	redis-benchmark -p "$port" -q -n 3000 -t incr,lpush,sadd,hset,mset,lrange_100 >/dev/null
	redis eval 'return {pcall(function() error("thrown") end), cjson.encode({1, 2})}' 0
	redis debug reload
	redis debug digest
}

# ATTACHES=100 makes this the long run that the manual speaks of.
test_redis() {
	need redis-benchmark redis-check-rdb
	[[ $EUID == 0 || ! -e /proc/sys/kernel/yama ]] || skip 'Yama may forbid attaching'
	start_redis
	load_redis >expected
	every "process($server)" >every.stp
	start sonde --runtime=user -w -x "$server" every.stp -E 'probe begin { println("armed") }'
	eventually grep -q armed stdout
	load_redis | expect_file expected
	interrupt
	expect_status 0
	expect_stdout armed busy

	redis-benchmark -p "$port" -q -l -t set,get,lpush,lpop >/dev/null 2>&1 &
	load=$!
	for ((i = 0; i < ${ATTACHES:-5}; i++)); do
		run sonde --runtime=user -w -x "$server" -T 0.05 every.stp
		expect_status 0
	done
	kill "$load" || fail 'the load ended by itself'
	wait "$load" || :
	load_redis | expect_file expected
	redis shutdown nosave
	wait "$server"
}

# share FILE FUNCTION: its percentage among lines of "SAMPLES FUNCTION".
share() {
	awk -v name="$2" '{ all += $1 } $2 == name { own += $1 } END { printf "%d\n", 100 * own / all }' "$1"
}

# Both sample the same seconds. perf knows no inlined functions, so only those with a symbol count.
test_profile_of_redis() {
	need redis-benchmark redis-check-rdb perf
	[[ $EUID == 0 || ! -e /proc/sys/kernel/yama ]] || skip 'Yama may forbid attaching'
	perf record -q -N -e cpu-clock:u -o trial.data true || skip 'perf events are forbidden'
	start_redis
	redis-benchmark -p "$port" -q -l -P 50 -t set,get,lpush,lpop,sadd >/dev/null 2>&1 &
	load=$!
	perf record -q -N -e cpu-clock:u -F 997 -p "$server" -o perf.data -- \
		sonde profile --runtime=user -e cpu-clock:u -x "$server" -T 4 --format=folded -o folded
	kill "$load"
	wait "$load" || :
	redis shutdown nosave
	wait "$server"

	awk '{ all += $NF } /^redis-server;_start;__libc_start_main;.*;main;aeMain;/ || /;(__)?clone3?;/ { whole += $NF }
		END { print whole " of " all " stacks are whole"; exit !(all > 300 && whole >= 0.99 * all) }' folded
	sed -E 's/.*;(.*) ([0-9]+)$/\2 \1/' folded >ours
	perf report -q -i perf.data --stdio --dsos redis-check-rdb -F overhead,sym --percentage absolute \
		2>/dev/null | awk '$3 ~ /^[a-zA-Z]/ { printf "%d %s\n", $1, $3 }' | sed -n 1,5p >theirs
	expect_equal "$(wc -l <theirs)" 5
	while read -r percent name; do
		own=$(share ours "$name")
		echo "$name: $own%, and $percent% by perf"
		((own - percent <= 4 && percent - own <= 4)) || fail 'the two disagree'
	done <theirs
}
