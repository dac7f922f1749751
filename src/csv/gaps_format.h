/* How the gaps (snapshot/gap.h) of a CSV capture are written, by their names. The engine's format has a file for them,
 * with a line for each. The long format has lines of their own group. An omission has its ceiling beside its name,
 * in bytes: in that file's third column, or as the `peak`. With none it has no bound. */
#ifndef CSV_GAPS_FORMAT_H
#define CSV_GAPS_FORMAT_H

#define GAPS_CSV_KIND "Gaps" /* as in LLMGaps_Pid... */
#define GAPS_CSV_WORD "gap"  /* heads that file's column of names, and is the group in the long format */

/* A line of this group follows the values of a tag that rules fill, whose peak would else pass for a true one. */
#define GAPS_CSV_RULED "ruled"

/* Listed like a gap, though nothing is missing: GfxDev and Android's other rows are built in here, and are not tags. */
#define GAPS_CSV_ANDROID "AndroidRows"

#endif
