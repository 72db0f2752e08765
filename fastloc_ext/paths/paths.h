/* A CPU path is the runtime, compiled for one instruction set. The extension picks one when it is
 * imported. */
#ifndef FLOC_PATHS_H
#define FLOC_PATHS_H

#include "dense_rows.h"
#include "floc_locate.h"
#include "floc_open.h"
#include "floc_predict.h"
#include "small_nets.h"

typedef struct {
    floc_status (*open)(const void *, size_t, const floc_model **);
    floc_status (*locate)(const floc_model *, const floc_window *, uint32_t, floc_fix *,
                          void *, size_t);
    void (*predict)(const floc_model *, floc_rows, uint32_t, void *, void *);
    uint32_t (*list_heard)(const float *, uint32_t, floc_reading *);
    size_t (*locate_small_nets)(const floc_model *, const float *, size_t, floc_fix *,
                                floc_reading *);
} floc_path;

#define FLOC_THIS_PATH \
    {floc_open, floc_locate, floc_predict, floc_list_heard, floc_locate_small_nets}

#endif
