/* Its TLS is too large for the room that the loader keeps in static TLS, so each thread's comes from malloc. */
void **dynamic_tls_slot(void);

static _Thread_local void *slots[1024];

void **dynamic_tls_slot(void)
{
    return slots;
}
