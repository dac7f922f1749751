/* What the writer of a capture's file of stats shares with the readers of captures, which must tell it from theirs. */
#ifndef CSV_STATS_FORMAT_H
#define CSV_STATS_FORMAT_H

#define STATS_CSV_KIND "Stats" /* as in LLMStats_Pid... */
#define STATS_CSV_HEADER "time,sheet,subject,row,column,value,unit,availability,window_s,sample_rate,scope,note"

#endif
