/* The lines of tests/frames/puppet.c that feed a world. Each begins with "world NAME", which registers it.
 *
 *     server                      in OBJECT BYTES      retain KIND RESOURCE BYTES    ready MS
 *     frame MS [streaming]        out OBJECT           release KIND RESOURCE         presented MS
 *     report FIGURE VALUE         preload              pressure                      mark
 *     rebuild SIZE MS [FALLBACK]  preloaded 0|1
 *
 * KIND and FIGURE are the numbers of <llm/asset.h>. No time passes. A rebuild gathers for 1 ms and merges for MS.
 * `ready` and `presented` are demands that take MS to get so far; the second is logically ready half way. `mark` has
 * the heap sampled. */
#ifndef TESTS_WORLDS_VERBS_H
#define TESTS_WORLDS_VERBS_H

/* `words` are the five after "world", with "" for those that are left out. */
void feed_world(const char *const words[]);

#endif
