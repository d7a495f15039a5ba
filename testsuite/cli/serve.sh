# SPDX-License-Identifier: GPL-2.0
# --serve, on loopback.
# shellcheck disable=SC2119 # expect_output reads its input

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

setup() {
	need curl ss
	use_fixtures threads
	port=$(free_port)
}

free_port() {
	local port

	until port=$((20000 + SRANDOM % 12000)) && [[ -z $(ss -Htan "sport = $port") ]]; do :; done
	echo "$port"
}

fetch() {
	curl --silent --fail --noproxy '*' "$@"
}

# serves REGEX: leaves what was scraped in the file metrics.
serves() {
	! is_gone "$pid" || fail 'the run has ended'
	fetch "127.0.0.1:$port/metrics" >metrics && grep -Eq "$1" metrics
}

serve() {
	start sonde "$@" --runtime=user "--serve=$port"
}

test_a_sleep_is_served_while_it_lasts() {
	serve profile --wall -c 'exec sleep 1000'
	eventually serves '^sonde_off_cpu_seconds_total\{command="sleep"\} [1-9]'
	expect_match metrics '^sonde_off_cpu_waits_total\{command="sleep"\} [1-9]'
	interrupt
	expect_status 0
}

test_each_command_is_served_while_it_runs() {
	local work='./threads 2 500; exec sleep 1000' command metric

	while IFS='|' read -r command metric; do
		# shellcheck disable=SC2086
		serve $command -c "$work"
		eventually serves "$metric"
		expect_match <(ss -Htln "sport = $port") " 127.0.0.1:$port "
		interrupt
		expect_output </dev/null
	done <<-'EOF'
		latency hit|^sonde_latency_seconds_count\{function="hit",object=".*/threads"\} 1000$
		calls hit|^sonde_calls_total\{function="hit",object=".*/threads"\} 1000$
		stat hit -e time|^sonde_stat_calls_total\{region="hit"\} 1000$
	EOF
}

test_memory_is_served() {
	use_fixtures hoarder
	touch gate
	serve heap -c './hoarder serve'
	eventually serves '^sonde_heap_freed_bytes_total\{.*function="by_malloc".*\} 700$'
	expect_match metrics '^sonde_heap_allocated_bytes_total\{.*function="by_malloc".*process="hoarder".*\} 1000$'
	interrupt
	expect_output ready 'done'
}

test_samples_are_served() {
	use_workload
	serve profile -c 'while :; do ./workload split; done'
	eventually serves '^sonde_samples_total\{function="[a-z_]+",object=".*/workload"\} [1-9]'
	interrupt
}

test_rows_of_a_script_and_the_bound_on_series() {
	serve --rows=3 -e 'probe begin {
		for (i = 0; i < 10; i++) @row("my-row", name = i ? sprint(i) : "a\"b\\\n\xff", le = "x", bytes = 5, wait_ns = 7)
	}'
	eventually serves '^sonde_my_row_total\{overflow="true"\} 7$'
	grep -v '^#' metrics | grep -v '^sonde_my_row_total' >lines
	expect_file lines <<-'EOF'
		sonde_my_row_bytes_total{name="a\"b\\\n�",row_le="x"} 5
		sonde_my_row_bytes_total{name="1",row_le="x"} 5
		sonde_my_row_bytes_total{name="2",row_le="x"} 5
		sonde_my_row_bytes_total{overflow="true"} 35
		sonde_my_row_wait_seconds_total{name="a\"b\\\n�",row_le="x"} 7e-9
		sonde_my_row_wait_seconds_total{name="1",row_le="x"} 7e-9
		sonde_my_row_wait_seconds_total{name="2",row_le="x"} 7e-9
		sonde_my_row_wait_seconds_total{overflow="true"} 49e-9
	EOF
	"$BUILD/prometheus/usr/bin/promtool" check metrics <./metrics >verdict 2>&1 || :
	expect_no_match verdict 'error while linting'
	! fetch "127.0.0.1:$port/other" || fail 'any path is answered'
	mv stderr first
	run sonde --runtime=user "--serve=$port" -e 'probe oneshot { @row("r") }'
	expect_stderr "sonde: error: cannot serve on $port: Address already in use"
	interrupt
}

test_losses_are_served() {
	serve -DMAXSTRINGLEN=8 -e 'probe begin { for (i = 0; i < 3; i++) @row("r", text = sprintf("%020d", i)) }'
	eventually serves '^sonde_run_losses_total(\{\})? 3$'
	interrupt
}

test_names_that_collide_stay_apart() {
	serve -e 'probe begin {
		@row("a-b"); @row("a", b = 10); @row("d", "x-y" = "1", x_y = "2")
		@row("e", k = ""); @row("e"); @row("f", p = "1", q = "2"); @row("f", q = "2", p = "1")
	}'
	eventually serves '^sonde_f_total.* 2$'
	expect_file <(grep -v '^#' metrics) 'sonde_a_b_total{} 1' 'sonde_a_total{} 1' 'sonde_a_b_2_total{} 10' \
		'sonde_d_total{row_x_y="2",x_y="1"} 1' 'sonde_e_total{} 2' 'sonde_f_total{p="1",q="2"} 2'
	interrupt
}

test_machines_are_served_by_host() {
	use_stand_in
	serve latency hit --remote={3,5,down} --by=host -c './threads 1 $HOST; exec sleep 1000'
	eventually serves '^sonde_latency_seconds_count\{.*host="3",.* 3$'
	eventually serves '^sonde_latency_seconds_count\{.*host="5",.* 5$'
	expect_match metrics '^sonde_machine_up\{host="5"\} 1$'
	expect_match metrics '^sonde_machine_up\{host="down"\} 0$'
	interrupt
}

query() {
	fetch "127.0.0.1:$web/api/v1/query" --data-urlencode "query=$1" | jq -er '.data.result[0].value[1]'
}

has_all_calls() {
	[[ $(query sonde_latency_seconds_count) == 100000 ]]
}

# Each bucket is a power of two wide.
test_prometheus_agrees_with_the_percentiles() {
	local web scraper rank
	local -A found

	[[ -x $BUILD/prometheus/usr/bin/prometheus ]] || skip 'there is no Prometheus in the build folder'
	web=$(free_port)
	echo "{scrape_configs: [{job_name: sonde, scrape_interval: 1s, static_configs: [{targets: ['127.0.0.1:$port']}]}]}" >config.yml
	"$BUILD/prometheus/usr/bin/prometheus" --config.file=config.yml --storage.tsdb.path=data \
		"--web.listen-address=127.0.0.1:$web" 2>log &
	scraper=$!
	serve latency hit --record run.rec --no-calibration -c './threads 2 50000; exec sleep 1000'
	eventually has_all_calls
	for rank in 50 90 99; do
		found[$rank]=$(query "1e9 * histogram_quantile(0.$rank, sonde_latency_seconds_bucket)")
	done
	kill "$scraper"
	interrupt
	run sonde diff run.rec run.rec --format=json
	for rank in 50 90 99; do
		holds ".[0].after.p${rank}_ns / ${found[$rank]} | within(0.5; 2)"
	done
}
