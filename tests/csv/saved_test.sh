#!/bin/bash
# CSV captures as a TARGET: as they were written, as people save them, and damaged.

# shellcheck source=tests/csv/lib.sh
source "$SOURCE_DIR/tests/csv/lib.sh"

platform() {
    printf '%s\n' Total,FMalloc, 1300.00,500.00, 1310.00,510.00, 1320.00,520.00,
}

test_the_engines_own_files_give_the_published_figures() {
    local files=("$SOURCE_DIR"/../shared/csv/LLM_Pid*.csv)
    [ -f "${files[0]}" ] || skip "../shared/csv is absent"
    first() { series "${files[0]}" "$@" | cut -d ' ' -f 1; }
    expect_equal "$(first default Total) $(first default TrackedTotal) $(first default Untracked)" "830.58 789.20 41.44"
    expect_equal "$(first platform Total) $(first platform TrackedTotal) $(first platform Untracked)" "961.69 918.22 43.47"
    llmtop csv "${files[0]}" -o again
    local file name
    for file in "${files[0]}" "${files[0]/LLM_Pid/LLMPlatform_Pid}"; do
        for name in $(head -n 1 "$file" | tr -d '\r' | tr , ' '); do
            expect_equal "$(column_of "$name" "again/${file##*/}")" "$(column_of "$name" "$file")" "$name"
        done
    done
}

test_parents_and_summary_groups_are_derived_and_totals_stand_as_they_are() {
    clean >a.csv
    expect_equal "$(series a.csv default Meshes)" "200.50 210.50 206.50"
    expect_equal "$(series a.csv default Meshes/StaticMesh)" "200.50 208.00 204.00"
    expect_equal "$(series a.csv default FMallocUnused)" "-4.00 -2.50 1.00"
    expect_equal "$(series a.csv default Untracked)" "1003.25 1000.00 1001.75"
    expect_equal "$(figure a.csv '.summary | [.Engine, .StaticMesh, .Meshes, .Lua, .Heap][].bytes / 1048576' | xargs)" \
        "34.5 204 0 7.75 257.25"
}

test_the_highest_row_never_passes_for_a_true_peak() {
    clean >a.csv
    llmtop record a.csv -o a.llm
    llmtop csv a.csv -o - >long.csv
    local file
    for file in a.csv a.llm long.csv; do
        expect_equal "$(figure $file '.peaks_sampled, .default.Meshes.peak / 1048576' | xargs)" "true 210.5" $file
    done
    expect_equal "$(figure "$data/long.csv" '.peaks_sampled, .default.World.peak, .summary.World.peak' | xargs)" \
        "null 4194304 4194304"
}

# shellcheck disable=SC2016 # for awk
test_a_file_reads_the_same_however_it_was_saved() {
    clean >a.csv
    same_as a.csv sed '1s/^/\xef\xbb\xbf/; s/$/\r/'
    same_as a.csv tr '\n' '\r'
    same_as a.csv head -c -1
    same_as a.csv iconv -t UTF-16
    same_as a.csv iconv -t UTF-16BE <(printf '\xef\xbb\xbf' | cat - a.csv)
    same_as a.csv tr ',.' ';,'
    same_as a.csv sed -E 'y/,./;,/; s/;1([0-9]{3}),/;1.\1,/g'
    same_as a.csv tr , '\t'
    same_as a.csv sed -E 's/([^,]+),/"\1", /g'
    same_as a.csv sed -E 's/,$//; s/\.00//g'
    same_as a.csv sed '1i Soak test; 12" tablet, Total of runs\nRows,3\n'
    same_as a.csv sed '2a\\n,,,,,,,,,\n   '
    same_as a.csv sed "1s/\$/$(printf %70000s '')/"
    same_as a.csv sed '2s/0.00,0.00,$//; 3s/0.00,$//'
    same_as a.csv awk '{ print (NR == 1 ? "Time" : 5 * (NR - 2)) "," $0 }'
    same_as a.csv awk '{ print $0 (NR == 1 ? "Clock" : sprintf("10:00:%02d", 5 * NR)) }'
    same_as a.csv awk '{ print (NR == 1 ? "" : NR - 2) "," $0 }'
    same_as a.csv awk '{ print (NR == 1 ? "time_ms" : 5000 * (NR - 2)) "," $0 }'
    same_as a.csv sed '1s/$/Unnamed: 9/'
    same_as a.csv tr '[:lower:]' '[:upper:]'
    same_as a.csv sed '1a MiB,MiB,-,MB,'
}

test_a_long_file_reads_the_same_however_it_was_saved() {
    same_as "$data/long.csv" iconv -t UTF-16
    same_as "$data/long.csv" head -c -1
    same_as "$data/long.csv" sed '1s/.*/\U&/; s/,default,/, DEFAULT ,/; s/$/\r/'
    same_as "$data/long.csv" sed 's/T08:00/ 13:30/; s/Z,/+05:30,/'
    same_as "$data/long.csv" sed 's/3145728/"3,145,728"/; s/4194304,/4.194304E+06,/'
    # shellcheck disable=SC2016 # a code fence
    same_as "$data/long.csv" sed -e '1i ```csv' -e '$a ```'
}

test_utf16_keeps_every_character_and_needs_its_mark() {
    { printf Total, && seq -f $'\xf0\x9f\x98\x80%.0f\xc3\xa9,' 9000 | tr -d '\n' && echo && seq -s , 0 9000; } >a.csv
    same_as a.csv iconv -f UTF-8 -t UTF-16
    clean | iconv -t UTF-16LE >unmarked.csv
    expect_status 2 llmtop dump --json unmarked.csv
    expect_said "nor text"
}

test_columns_named_like_androids_rows_are_tags_unless_the_capture_says_so() {
    local kinds='[.default.GfxDev.kind, .platform.GfxDev.kind, .default.Heap.bytes / 1048576] | join(" ")'
    printf '%s\n' Total,Mappings,Lua,GfxDev, 9.00,0.00,1.00,2.00, >"LLM$stamp"
    printf '%s\n' Total,FMalloc,GfxDev, 9.00,1.00,2.00, >"LLMPlatform$stamp"
    llmtop csv "LLM$stamp" -o linux
    llmtop csv "LLM$stamp" -o - >linux.csv
    printf '%s\n' gap,cause,at_most AndroidRows,, >"LLMGaps$stamp"
    llmtop csv "LLM$stamp" -o android
    llmtop csv "LLM$stamp" -o - >android.csv
    local file
    for file in linux.csv "linux/LLM$stamp"; do
        expect_equal "$(figure "$file" "$kinds")" "tag tag 3" "$file"
    done
    for file in android.csv "android/LLM$stamp"; do
        expect_equal "$(figure "$file" "$kinds")" "resident resident 1" "$file"
        expect_status 0 llmtop check "$file" --budget Lua=2M
    done
}

test_warnings_after_the_fourth_are_counted() {
    ending A,B,C,D {x,y,z},a,b,c >a.csv
    expect_status 0 llmtop csv a.csv -o -
    expect_equal "$(wc -l <err)" 4
    ending A,B,C,D,E,F {x,y,z},a,b,c,d,e >a.csv
    expect_status 0 llmtop csv a.csv -o -
    expect_said "There are 2 more warnings about a.csv"
}

test_a_cut_off_last_row_is_skipped_with_a_warning() {
    local cut
    for cut in 2 4 6 30; do
        clean | head -c -$cut >a.csv
        expect_equal "$(series a.csv default Shaders)" "30.00 31.00" "without $cut bytes"
        expect_said "last row was cut off.*a.csv:4"
    done
    head -n 19 "$data/long.csv" | head -c -12 >long.csv
    expect_equal "$(series long.csv default Heap)" "3.00 3.00"
    expect_said "last moment was cut off.*long.csv:19"
}

test_a_cut_off_capture_does_not_pass_the_gate() {
    clean >"LLM$stamp"
    expect_status 0 llmtop check "LLM$stamp" --budget Shaders=40M
    platform | head -n 3 >"LLMPlatform$stamp"
    expect_status 2 llmtop check "LLM$stamp" --budget platform:FMalloc=515M
    clean | head -c -30 >a.csv
    expect_status 2 llmtop check a.csv --budget Shaders=31M
    expect_status 1 llmtop check a.csv --budget Shaders=30M
    head -n 19 "$data/long.csv" | head -c -12 >long.csv
    expect_status 2 llmtop check long.csv --budget Heap=1G
}

test_an_overwritten_first_row_is_skipped_and_the_pair_stays_aligned() {
    local damage
    platform >"LLMPlatform$stamp"
    for damage in '1{N; s/\n10.25,20//}' '2s/^10.25,200//' '2s/^10.25,20//' '2s/^10.25,200.50/scape/'; do
        clean | sed "$damage" >"LLM$stamp"
        expect_equal "$(series "LLM$stamp" default Shaders)" "31.00 32.00" "$damage"
        expect_said "first row was overwritten"
        expect_equal "$(series "LLM$stamp" platform FMalloc)" "510.00 520.00" "$damage"
    done
}

test_what_is_ambiguous_is_refused_with_file_line_and_cause() {
    refused ":3: column 'Shaders' holds '28.8x', which is not a number" sed 's/31.00/28.8x/; s/$/\r/'
    refused ":2: column 'Shaders' holds 'NaN'" sed s/30.00/NaN/
    refused ":2: column 'Untagged' holds 'about 10'" sed '2s/10.25/about 10/'
    refused ":4: .*too large" sed s/32.00/1e30/
    refused ":3: there are 7 cells after a row of 9" sed '3s/2.50,0.00,$//'
    refused ":3: there are 10 cells under a header of 9" sed '3s/$/1.00,/'
    refused ":2: .*decimal commas" tr . ,
    refused ":2: .*'1,240', which may have thousands or decimals" sed -E 's/\.[0-9]+//g; y/,/;/; s/1240/1,240/'
    refused ":1: columns 3 and 9 are both 'Shaders'" sed s/Lua/Shaders/
    refused ":1: column 3 has figures and no name" sed s/Shaders//
    refused ":3: a quote is never closed" sed '3s/^/"/'
    refused ":1: .*longer than 255 bytes" sed "s/Lua/$(printf %0300d 0 | tr 0 x)/"
    refused " has a header and no whole row" head -n 1
    refused " .*no header" sed 1d
    refused ":4: 'Heap' has a second line" sed 3p "$data/long.csv"
    refused ":[0-9]+: the time goes back" sort -t , -k 3,3 -s <(sed '1s/name/ name/; s/"//g; s/Net, /Net/' "$data/long.csv")
    refused ":2: there is no group 'heap'" sed 2s/default/heap/ "$data/long.csv"
}

test_other_tables_and_texts_are_refused_as_no_capture() {
    refused " is not an LLM capture: .*CSV profiler" printf '%s\n' EVENTS,FrameTime,UI,RHI/DrawCalls ,16.6000,1.2500,958
    refused " is not an LLM capture: no column is Total" printf '%s\n' size,seconds 1,0.25 2,0.50
    refused " is not an LLM capture" printf '%s\n' 'Platform Memory Stats for Linux' \
        'Process Physical Memory: 812.40 MB used, 901.15 MB peak' '     1048576  -  Audio pool' '  52.10MB  -  Textures'
    refused " is not an LLM capture" printf '%s\n' 'Dear reader,' '"A quotation that never ends'
}

test_tags_alone_are_a_capture_by_a_name_or_by_the_engines_layout() {
    printf '%s\n' Mine,Shaders 1,2 >engine_tag.csv
    printf '%s\n' Mine,Yours, 1.00,2.00, >layout.csv
    printf '%s\n' Mine,Yours 1,2 >LLM_renamed.csv
    local file
    for file in *.csv; do
        expect_equal "$(series "$file" default Mine)$(cat err)" 1.00 "$file"
    done
}

test_a_pair_is_found_from_either_file_and_aligns_from_the_first_row() {
    clean >"LLM$stamp"
    platform | head -n 3 >"LLMPlatform$stamp"
    expect_equal "$(series "LLM$stamp" platform FMalloc)" "500.00 510.00 n/a"
    expect_said "no figures after row 2 of 3"
    expect_equal "$(series "LLMPlatform$stamp" default Lua)" "0.00 0.00 7.75"
    { platform && echo 1330.00,530.00,; } >"LLMPlatform$stamp"
    expect_equal "$(series "LLM$stamp" platform FMalloc)" "500.00 510.00 520.00"
    expect_said "left out"
    expect_equal "$(series "LLMPlatform$stamp" platform FMalloc)" "500.00 510.00 520.00 530.00"
}

test_a_renamed_pair_is_joined_with_a_plus() {
    clean >heap.csv
    platform >system.csv
    expect_equal "$(figure system.csv+heap.csv '[.default, .platform][].Total.bytes / 1048576' | xargs)" "1260 1320"
    cp heap.csv other.csv
    expect_status 2 llmtop dump --json heap.csv+other.csv
    expect_said "not the Default and Platform files of one"
}

test_our_stored_files_convert_to_themselves() {
    cp "$data/ue-default.csv" "LLM$stamp"
    cp "$data/ue-platform.csv" "LLMPlatform$stamp"
    cp "$data/ue-assets.csv" "LLMAssets$stamp"
    llmtop csv "LLM$stamp" -o again 2>err
    expect_equal "$(cat err)" ""
    local file
    for file in LLM*.csv; do
        cmp "$file" "again/$file"
    done
    llmtop csv "$data/long.csv" -o from-long
    cmp "$data/ue-default.csv" from-long/LLM_*
}

# wide COLUMNS: many rows of one cell, and then a full one.
wide() {
    seq -f 'T%.0f,' "$1" | tr -d '\n'
    echo
    seq -f '%.0f.00,' 100000
    seq -f '%.0f.00,' "$1" | tr -d '\n'
    echo
}

test_the_limits_are_200000_columns_and_4_gib() {
    wide 200000 >a.csv
    expect_equal "$(timeout 120 llmtop csv a.csv -o - | grep -c ',default,T[0-9]')" 300000
    wide 200001 >a.csv
    expect_status 2 llmtop dump --json a.csv
    expect_said "a.csv:1: there are more than 200,000 columns"
    clean >a.csv
    truncate -s $((4 * 1024 ** 3 + 1)) a.csv
    expect_status 2 llmtop dump --json a.csv
    expect_said "larger than 4 GiB"
}

# A reader that waits makes the work long on any machine.
test_long_work_shows_progress_on_a_terminal_alone() {
    need script
    { echo Total, && seq -f '%.0f.00,' 20000; } >a.csv
    local work="llmtop csv a.csv -o - | { head -c 1; sleep 1; cat; } >rows"
    script -qec "$work" /dev/null >screen </dev/null
    expect_match "$(tr '\r' '\n' <screen)" '^ *[0-9]+% \[[#.]{20}\] Converting a.csv'
    expect_match "$(tr '\r' '\n' <screen | tail -n 1)" '^ +$'
    bash -c "$work" 2>err
    expect_equal "$(cat err)" ""
}

run_tests
