#!/bin/bash
# The times of a CSV capture's rows: from --interval, or from a column that someone has added.

# shellcheck source=tests/csv/lib.sh
source "$SOURCE_DIR/tests/csv/lib.sh"

test_rows_are_spaced_by_the_interval_or_a_time_column() {
    clean >"LLM$stamp"
    expect_equal "$(times_of "LLM$stamp")" "08:00:00.000 08:00:05.000 08:00:10.000"
    expect_equal "$(times_of "LLM$stamp" --interval 0.5)" "08:00:00.000 08:00:00.500 08:00:01.000"
    expect_equal "$(llmtop dump --json --interval 60 "LLM$stamp" | jq -r .time)" 2026-12-25T08:02:00.000Z
    clean | paste -d, <(printf '%s\n' Seconds 10 11.5 40) - >timed.csv
    expect_equal "$(times_of timed.csv)" "00:00:00.000 00:00:01.500 00:00:30.000"
    clean | paste -d, <(printf '%s\n' 'Time (min)' 0 0.5 2) - >timed.csv
    expect_equal "$(times_of timed.csv)" "00:00:00.000 00:00:30.000 00:02:00.000"
    clean | paste -d, <(printf '%s\n' 'Time (h)' 60000.25 60000.50 60001) - >timed.csv
    expect_equal "$(times_of timed.csv)" "00:00:00.000 00:15:00.000 00:45:00.000"
}

# timed NAME CELL CELL CELL: the clean file, with that column among its tags.
timed() {
    paste -d, <(clean | cut -d, -f 1,2) <(printf '%s\n' "$@") <(clean | cut -d, -f 3-)
}

# stamps_of CELL CELL CELL: the times that such a column gives to the file $file, and then any warning.
stamps_of() {
    timed When "$@" >"${file:-a.csv}"
    llmtop csv "${file:-a.csv}" -o - 2>err | sed 1d | cut -c 1-19 | uniq | xargs
    cat err
}

test_a_time_column_may_stand_among_the_tags() {
    clean >a.csv
    same_as a.csv timed 'Elapsed (ms)' 1000 6000 11000
    same_as a.csv sed '1a -,-,ms,-' <(timed 'Time [ms]' 1000 6000 11000)
    same_as a.csv timed Clock 10:00:00.25 10:00:05.25 10:00:10.25
    same_as a.csv timed Clock '11:59:55 AM' '12:00:00 PM' '12:00:05 PM'
    same_as a.csv timed Clock '11:59:55 pm' $'12:00:00\xe2\x80\xafAM' '12:00:05 a.m.'
    same_as a.csv timed Time,Date 8:00:00,12/25/2026 8:00:05,12/25/2026 8:00:10,12/25/2026
    timed Seconds 10 11.5 40 >a.csv
    expect_equal "$(times_of a.csv)" "00:00:00.000 00:00:01.500 00:00:30.000"
}

test_a_time_has_the_unit_of_its_name_or_of_the_row_of_units() {
    clean >a.csv
    same_as a.csv sed '1a ms,MiB,MiB' <(paste -d, <(printf '%s\n' Time 0 5000 10000) a.csv)
    same_as a.csv sed '1a MiB,MiB,µs' <(trimmed timed Time 0 5000000 10000000)
    refused ":2: column 'Time \(s\)' has a second unit, 'ms'" sed '1a -,-,ms' <(timed 'Time (s)' 0 5 10)
    local name
    for name in $'Time (\xc2\xb5s)' $'Time[\xce\xbcs]' $'Time (\xb5s)' time_us Microseconds; do
        same_as a.csv timed "$name" 0 5000000 10000000
    done
    same_as a.csv timed 'Time (ns)' 0 5000000000 10000000000
    trimmed timed 'Time és' 0 1 2 >a.csv
    expect_equal "$(series a.csv default 'Time és')" "0.00 1.00 2.00"
}

test_a_tag_called_time_stays_a_tag() {
    timed Time 0.00 5.00 10.00 >a.csv
    expect_equal "$(series a.csv default Time)$(cat err)" "0.00 5.00 10.00"
    trimmed timed 'Time (days)' 1 7 7 >a.csv
    expect_equal "$(series a.csv default 'Time (days)')" "1.00 7.00 7.00"
    expect_said "Column 'Time \(days\)' counts as a tag"
    expect_equal "$(times_of a.csv)" "00:00:00.000 00:00:05.000 00:00:10.000"
}

test_a_unit_marks_times_that_are_written_like_the_figures() {
    local name
    clean >a.csv
    for name in 'Time (s)' time_s Seconds; do
        ending "$name" 0.00 0.25 7.50 >b.csv
        expect_equal "$(times_of b.csv 2>&1)" "00:00:00.000 00:00:00.250 00:00:07.500" "$name"
        same_as a.csv ending "$name" 0.00 5.00 10.00
        same_as a.csv sed 's/,$//' <(timed "$name" 0.00 5.00 10.00)
    done
    same_as a.csv sed '1a MiB,MiB,ms,' <(timed Time 0.00 5000.00 10000.00)
    ending Time 0.00 5.00 10.00 >b.csv
    expect_equal "$(series b.csv default Time)$(cat err)" "0.00 5.00 10.00"
}

test_a_tag_with_a_unit_in_its_name_survives_in_a_file_as_it_was_written() {
    ending 'Time (s),' 3.00, 1.00, 2.00, >a.csv
    expect_equal "$(series a.csv default 'Time (s)')" "3.00 1.00 2.00"
    expect_said "Column 'Time \(s\)' counts as a tag; if it holds times, put it first"
}

test_a_time_among_the_tags_that_is_not_written_like_them_is_refused() {
    local place
    for place in timed ending; do
        refused ":1: column 'Time' may be a tag or the rows' times" $place Time 0 5 10
        same_as clean.csv $place 'Time (s)' 0 5 10
        $place Timing 0 5 10 >a.csv
        expect_equal "$(series a.csv default Timing)$(cat err)" "0.00 5.00 10.00"
    done
    same_as clean.csv paste -d, <(printf '%s\n' Time 0 5 10) clean.csv
    refused ":1: column 'Time \(days\)' may be a tag or" trimmed paste -d, <(printf '%s\n' 'Time (days)' 0 5 10) -
}

# trimmed COMMAND...: its file as a spreadsheet saves it, without the zeros that end a figure.
trimmed() {
    "$@" | sed -E 's/\.00,/,/g; s/(\.[0-9])0,/\1,/g'
}

test_times_in_a_trimmed_file_never_join_the_heap() {
    trimmed ending Timestamp 17981856{00,05,10} >a.csv
    expect_equal "$(times_of a.csv 2>&1)" "08:00:00.000 08:00:05.000 08:00:10.000"
    refused ":1: column 'Elapsed' may be a tag or the rows' times" trimmed ending Elapsed 0 5 10
    refused ":2: column 'Time' holds '46381.333', which may count seconds or" trimmed ending Time 46381.33{3,4,5}
}

test_the_interval_opens_a_file_whose_times_have_two_meanings() {
    timed When '01/02/2026 8:00:0'{0,1,2} >a.csv
    expect_equal "$(times_of a.csv --interval 2 2>err)" "00:00:00.000 00:00:02.000 00:00:04.000"
    expect_said "'When' has two meanings, so --interval spaces the rows.*a.csv:2"
}

test_a_slip_that_looks_like_a_time_loses_no_tag() {
    refused ":3: column 'Mine' holds '1.50' below a time" timed Mine 1:50 1.50 1.50
    refused ":3: column 'Mine' holds '2.00' below a time" timed Mine 1:50:00 2.00 3.00
    refused ":3: column 'Mine' holds '2.00' below a time" timed Mine,Time 1:50:00,8:00:00 2.00,8:00:05 3.00,8:00:10
    refused ":4: column 'Mine' holds '3' below a time" ending Mine 1:50 '' 3
}

test_a_row_of_sums_is_no_moment() {
    local name
    for name in Time Row; do
        refused ":4: column '$name' holds 'Total'; .*delete" paste -d, <(printf '%s\n' $name 0 5 Total) -
    done
    expect_match "$(stamps_of 8:00:00 n/a 8:00:10)" "'When' is not times of one known form.*a.csv:3"
}

test_notes_and_missing_times_are_no_row_of_sums() {
    ending Notes '10:00 start' 'boss fight' '' >a.csv
    expect_equal "$(series a.csv default Shaders)" "30.00 31.00 32.00"
    expect_said "Column 'Notes'"
    paste -d, <(printf '%s\n' When 8:00:0{0,1,3}) a.csv >b.csv
    expect_equal "$(times_of b.csv 2>err)" "00:00:00.000 00:00:01.000 00:00:03.000"
    local word
    for word in NaT NaN; do
        expect_match "$(stamps_of '2026-12-25 08:00:00' $word '2026-12-25 08:00:10')" "--interval spaces.*a.csv:3"
    done
    refused ":4: column 'When' holds 'Total'; .*delete" ending When 8:00:00 8:00:05 Total
}

test_of_several_time_columns_the_best_name_counts() {
    local other file date=2026-12-25T08:00:00
    for other in 'Lap 0:01:10 0:01:20 0:01:30' {Started,Date}" $date $date $date"; do
        # shellcheck disable=SC2086 # a name and three cells
        set -- $other
        timed "Seconds,$1" "0,$2" "2,$3" "7,$4" >among.csv
        ending "$@" | paste -d, <(printf '%s\n' Seconds 0 2 7) - >ends.csv
        for file in among.csv ends.csv; do
            expect_equal "$(times_of $file 2>err)" "00:00:00.000 00:00:02.000 00:00:07.000" "$1 in $file"
            expect_said "Column '$1' looks like times, and is left out in favour of 'Seconds'.*$file:1"
        done
    done
    clean >a.csv
    same_as a.csv timed Seconds,Date {0,5,10},12/25/2026
}

test_a_clock_counts_before_a_time_that_may_be_a_tag() {
    local name clocks=('2026-12-25 08:00:'{30,31,33}) times="08:00:30.000 08:00:31.000 08:00:33.000"
    for name in Date When; do
        printf '%s\n' $name "${clocks[@]}" >clocks
        trimmed timed Time 1.5 2 4 | paste -d, clocks - >rising.csv
        trimmed timed Time 1.5 1.5 1 | paste -d, clocks - >falling.csv
        trimmed ending Time 1.5 1.5 1 | paste -d, clocks - >last.csv
        expect_equal "$(times_of rising.csv 2>err)" "$times" $name
        expect_equal "$(times_of falling.csv 2>err)" "$times" $name
        expect_match "$(xargs -d '\n' <err)" "^llmtop: Column 'Time' counts as a tag[^(]*\(falling.csv:1\)$"
        expect_equal "$(times_of last.csv 2>err)" "$times" $name
        expect_said "Column 'Time' counts as a tag"
    done
}

test_a_time_column_that_never_advances_is_not_used() {
    expect_match "$(stamps_of '2026-12-25 08:00:00'{,,})" "00:00:05 1970-01-01T00:00:10"
    expect_said "'When' never advances, so --interval spaces the rows.*a.csv:1"
}

test_numbers_like_the_figures_are_a_tag_unless_they_stand_first() {
    local place
    for place in timed ending; do
        trimmed $place Time 1 2 4 >a.csv
        expect_equal "$(times_of a.csv 2>err)" "00:00:00.000 00:00:05.000 00:00:10.000"
        expect_equal "$(series a.csv default Time)" "1.00 2.00 4.00"
        expect_said "Column 'Time' counts as a tag; if it holds times, put it first .*a.csv:1"
        clean >a.csv
        same_as a.csv trimmed $place 'Time (s)' 0 5 10
        same_as a.csv trimmed $place Time 8:00:{00,05,10}
    done
    same_as a.csv trimmed paste -d, <(printf '%s\n' Time 0 5 10) a.csv
    trimmed ending Time 1 2 4 | paste -d, <(printf '%s\n' Timestamp 8:00:0{0,1,2}) - >a.csv
    expect_equal "$(times_of a.csv 2>err)" "00:00:00.000 00:00:01.000 00:00:02.000"
    expect_equal "$(series a.csv default Time)" "1.00 2.00 4.00"
    printf '%s\n' Total,Audio,Time,Net, 10,1,2,3, 11,1,4,3, 12,1,6,3, >a.csv
    expect_equal "$(series a.csv default Time)" "2.00 4.00 6.00"
}

test_a_time_has_the_decimal_mark_of_its_column_or_else_of_the_figures() {
    clean >a.csv
    same_as a.csv timed 'Time (ms)' 0 '"5,000"' '"10,000"'
    same_as a.csv timed 'Time (s)' '"0,000"' '"5,000"' '"10,000"'
    same_as a.csv paste -d ';' <(printf '%s\n' 'Time (ms)' 0 5.000 10.000) <(clean | tr ',.' ';,')
    same_as a.csv paste -d ';' <(printf '%s\n' 'Time (s)' 5,000 10,000 15,000) <(clean | tr ',.' ';,')
    printf '%s\n' 'Time (ms);Total' '0;1' '2,000;2' >a.csv
    refused ":3: column 'Time \(ms\)' holds '2,000', which may have thousands or decimals" cat a.csv
    printf '%s\n' 'Time (ms);Total' '0,00;1' '2000,00;2' >a.csv
    expect_equal "$(times_of a.csv 2>&1)" "00:00:00.000 00:00:02.000"
}

test_the_figures_mark_makes_no_thousands_of_seconds() {
    printf '%s\n' 'Time;Total' {1,2}'.250;10,00' >a.csv
    refused ":2: column 'Time' holds '1.250', which may have thousands or decimals" cat a.csv
    printf '%s\n' 'Time;Total' {1,2}'.2500;10,00' >a.csv
    expect_equal "$(times_of a.csv 2>&1)" "00:00:00.000 00:00:01.000"
    printf '%s\n' 'Time;Total' {0,1.125,2.25}';10,00' >a.csv
    expect_equal "$(times_of a.csv 2>&1)" "00:00:00.000 00:00:01.125 00:00:02.250"
    printf '%s\n' Time,Total {1,2}.250,10.00 >a.csv
    expect_equal "$(times_of a.csv 2>&1)" "00:00:00.000 00:00:01.000"
}

test_dates_are_read_as_spreadsheets_write_them() {
    local day
    for day in 2026-12-25 2026/12/25 12/25/2026 12/25/26 25/12/2026 25-12-2026 25.12.2026 '25 Dec 2026' 25-Dec-26; do
        expect_equal "$(stamps_of "$day 13:00:00" "$day 1:00:07 PM" "\"$day, 13:01\"")" \
            "2026-12-25T13:00:00 2026-12-25T13:00:07 2026-12-25T13:01:00" "$day"
    done
    expect_equal "$(stamps_of '01.02.2026 8:00:0'{0,1,2})" "$(echo 2026-02-01T08:00:0{0,1,2})"
    same_as "$data/long.csv" sed -E 's|^2026-12-25T0([0-9:.]+)Z|12/25/2026 \1 AM|'
    refused ":2: column 'time' holds '01/02/2026 .*', which has two meanings" sed 's|^2026-12-25T|01/02/2026 |' "$data/long.csv"
    refused ":2: '25.12.2026 08:00' is not a time" sed -E 's|^2026-12-25T(.....)[^,]*|25.12.2026 \1|' "$data/long.csv"
}

test_numbers_that_may_be_days_or_seconds_are_refused() {
    refused ":2: column 'Time' holds '46381.3333', which may count seconds or a spreadsheet's days" \
        paste -d, <(printf '%s\n' Time 46381.333{3,4,5}) -
    printf '%s\n' Seconds,Total 432{00.000,02.000,04.000,04.001},1.00 >a.csv
    expect_equal "$(times_of a.csv)" "00:00:00.000 00:00:02.000 00:00:04.000 00:00:04.001"
    timed 'Time (s)' 43200.00{0,2,4} >a.csv
    expect_equal "$(times_of a.csv)" "00:00:00.000 00:00:00.002 00:00:00.004"
    printf '%s\n' Time,Total 17981856{00,07},1.00 >a.csv
    expect_equal "$(figure a.csv '.started, .time' | xargs)" "2026-12-25T08:00:00.000Z 2026-12-25T08:00:07.000Z"
}

test_a_year_of_two_digits_may_stand_first_before_a_hyphen() {
    local night
    night=$(echo 2026-12-25T23:59:55 2026-12-26T00:00:0{0,5})
    expect_equal "$(stamps_of '26-12-25 23:59:55' '26-12-26 00:00:0'{0,5})" "$night"
    expect_equal "$(stamps_of '26-12-25 17:00:00' '26-12-26 09:00:0'{0,5})" \
        "$(echo 2026-12-25T17:00:00 2026-12-26T09:00:0{0,5})"
    expect_match "$(stamps_of '26/12/25 23:59:55' '26/12/26 00:00:0'{0,5})" "'When' leaps a year.*a.csv:3"
    refused ":2: column 'When' .* has two meanings" timed When '26-12-25 8:00:0'{0,1,2}
    expect_equal "$(file=LLM$stamp stamps_of '26-12-25 8:00:0'{0,1,2})" "$(echo 2026-12-25T08:00:0{0,1,2})"
    expect_equal "$(stamps_of '98-12-25 8:00:0'{0,1,2})" "$(echo 1998-12-25T08:00:0{0,1,2})"
    refused ":2: column 'time' holds '26-12-25 .*', which has two meanings" sed 's|^2026-12-25T|26-12-25 |' "$data/long.csv"
}

test_a_year_of_two_digits_may_stand_last() {
    local mark
    for mark in - / .; do
        expect_equal "$(stamps_of "25${mark}12${mark}26 23:59:55" "26${mark}12${mark}26 0:00:0"{0,5})" \
            "$(echo 2026-12-25T23:59:55 2026-12-26T00:00:0{0,5})"
        expect_equal "$(stamps_of "25${mark}12${mark}26 17:00:00" "26${mark}12${mark}26 09:00:0"{0,5})" \
            "$(echo 2026-12-25T17:00:00 2026-12-26T09:00:0{0,5})"
    done
    for mark in / .; do
        expect_equal "$(stamps_of "25${mark}12${mark}26 8:00:0"{0,1,2})" "$(echo 2026-12-25T08:00:0{0,1,2})"
        same_as "$data/long.csv" sed "s|^2026-12-25T|25${mark}12${mark}26 |"
    done
}

test_the_order_of_day_and_month_is_never_guessed() {
    refused ":2: column 'When' .* has two meanings" timed When '01/02/2026 8:00:0'{0,1,2}
    expect_equal "$(stamps_of '02/02/2026 8:00:0'{0,1,2})" "$(echo 2026-02-02T08:00:0{0,1,2})"
    expect_equal "$(file=LLM_Pid7_2026.02.01-07.00.00.csv stamps_of '01/02/2026 8:00:0'{0,1,2})" \
        "$(echo 2026-02-01T08:00:0{0,1,2})" "by the file's name"
    expect_equal "$(stamps_of '01/02/2026 23:59:59' '01/03/2026 0:00:0'{0,1})" \
        "$(echo 2026-01-02T23:59:59 2026-01-03T00:00:0{0,1})" "by a midnight"
    expect_equal "$(stamps_of '01/02/2026 23:59:59' '02/02/2026 0:00:0'{0,1})" \
        "$(echo 2026-02-01T23:59:59 2026-02-02T00:00:0{0,1})" "by a midnight"
    expect_equal "$(stamps_of {11,12,13}'/02/2026 8:00')" "$(echo 2026-02-{11,12,13}T08:00:00)" "by a later row"
    refused ":2: column 'When' .* has two meanings.*save the dates as 2026-12-25 08:00:05" timed When {10,11,12}'/02/2026 8:00'
    printf '%s\n' time,group,name,bytes {12,13}'/02/2026 8:00:00,default,Lua,1' >long.csv
    expect_equal "$(figure long.csv .started)" 2026-02-12T08:00:00.000Z "by a later row of the long format"
}

test_times_that_cannot_be_used_leave_the_spacing_to_the_interval() {
    expect_match "$(stamps_of '12/25/2026 8:0'{0,0,1})" "00:00:05 1970-01-01T00:00:10"
    expect_said "'When' has lost its seconds, so --interval spaces the rows.*a.csv:3"
    expect_match "$(stamps_of '25/12/2026 8:00:0'{1,2,0})" "'When' goes back in time.*a.csv:4"
    expect_match "$(stamps_of 8:00:00 '13:00:05 PM' 14:00:00)" "'When' is not times of one known form.*a.csv:3"
}

run_tests
