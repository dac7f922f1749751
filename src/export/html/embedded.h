/* The files of page/, which the Makefile joins into these texts. Safe on any thread. */
#ifndef EXPORT_HTML_EMBEDDED_H
#define EXPORT_HTML_EMBEDDED_H

extern const unsigned char html_style[], html_script[];

#endif
