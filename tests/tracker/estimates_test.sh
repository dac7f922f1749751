#!/bin/bash
# llm_estimate_set and llm_present.
# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

start() {
    cc -I"$SOURCE_DIR/include" "$SOURCE_DIR/tests/tracker/probes/estimates.c" -o estimates \
        -L"${LIBRARY%/*}" -Wl,-rpath,"${LIBRARY%/*}" -lllm
    start_probe ./estimates -LLM
    child=${probe#* } probe=${probe% *}
    look
}

# expect_external NAME [BYTES,BLOCKS,PEAK,ESTIMATE]
expect_external() {
    expect_figure ".platform[\"External$1\"] | [.bytes, .blocks, .peak, .estimate // false]" "$2"
}

test_an_estimate_is_resized_and_moved_in_place_and_marked() {
    start
    expect_external /Gpu '[3500,2,9000,true]'
    expect_external /Gpu/Images/sky '[3000,1,3000,true]'
    expect_external /Measured '[20,1,20,false]'
    expect_external '' '[3520,3,9000,true]'
    expect_losses '{}'
    probe=$child look
    expect_figure '.platform["External/Gpu"] | [.bytes, .blocks]' '[3600,2]'
}

test_an_estimate_stays_with_the_function_that_first_set_it() {
    start
    llmtop record "$probe" --count 1 -o run.llm
    local target view
    for target in "$probe" run.llm; do
        view=$(llmtop exec "$target" 'stat llmplatform' 'units bytes' 'unfold External/Gpu/Images'{,/sky})
        expect_match "$view" 'make_sky +~3,000'
        expect_match "$view" 'make_empty +~500'
    done
    expect_figure '.sets.PlatformFunctions // {} | has("make_sky")' false
}

test_a_present_ends_a_frame_until_the_program_does() {
    start
    expect_figure .frames 3
}

run_tests
