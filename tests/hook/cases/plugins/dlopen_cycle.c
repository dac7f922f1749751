/* Has more TLS than the loader keeps in reserve, and allocates while it is loaded and unloaded. */
#include "../case.h"

static _Thread_local char scratch[20000];

__attribute__((constructor, destructor)) static void come_or_go(void)
{
    churn(10);
}

char *make(void)
{
    snprintf(scratch, sizeof scratch, "from plug-in");
    return strdup(scratch);
}
