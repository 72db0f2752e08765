/* Prediction with a model from fastloc.compile: dense rows in, and classes, probabilities or values
 * out. Its only step is a tree sum, or it is a forest, with a link step if it has probabilities. */
#ifndef FLOC_PREDICT_H
#define FLOC_PREDICT_H

#ifndef FLOC_ONLY_CHOSEN_ENGINES
#define FLOC_WITH_FOREST
#define FLOC_WITH_TREE_SUM
#endif

#ifdef FLOC_WITH_FOREST
#include "trees/floc_forest_rows.h"
#endif
#ifdef FLOC_WITH_TREE_SUM
#include "steps/floc_tree_sum.h"
#endif

/* All zero for a model that is not from fastloc.compile. */
typedef struct {
    uint32_t features;
    uint32_t outputs; /* classes or regression targets */
    uint32_t is_classifier, has_probabilities, is_sum;
} floc_signature;

static inline floc_signature floc_signature_of(const floc_model *model)
{
    const floc_step *steps = FLOC_AT(floc_step, model, model->steps);
    floc_signature signature = {0, 0, 0, 0, 0};
#ifdef FLOC_WITH_FOREST
    const int has_link = model->steps.count == 2 && steps[1].kind == FLOC_LINK;
    if ((model->steps.count == 1 || has_link) && steps->kind == FLOC_FOREST) {
        const floc_forest *forest = FLOC_AT(floc_forest, model, *steps);
        signature.features = forest->bin_mapper.first_columns.count - 1;
        signature.outputs = forest->outputs;
        signature.is_classifier = forest->combine <= FLOC_PROBABILITY;
        signature.has_probabilities = signature.is_classifier && has_link;
    }
#endif
#ifdef FLOC_WITH_TREE_SUM
    if (model->steps.count == 1 && steps->kind == FLOC_TREE_SUM) {
        const floc_tree_sum *sum = FLOC_AT(floc_tree_sum, model, *steps);
        signature.features = sum->bin_mapper.first_columns.count - 1;
        signature.outputs = sum->link.classes ? sum->link.classes : sum->base.count;
        signature.is_classifier = signature.has_probabilities = sum->link.classes > 0;
        signature.is_sum = 1;
    }
#endif
    return signature;
}

static inline size_t floc_predict_scratch_size(const floc_model *model, size_t rows)
{
    return model->needs.work + rows * model->needs.work_per_window;
}

/* For each row, writes a classifier's uint32 class, or `outputs` doubles: a regressor's values or,
 * if asked for, the probabilities. The model's signature must allow that, and the scratch memory
 * must be aligned to 8 bytes. */
static inline void floc_predict(const floc_model *model, floc_rows rows, uint32_t probabilities,
                                void *out, void *scratch)
{
    const floc_step *steps = FLOC_AT(floc_step, model, model->steps);
#ifdef FLOC_WITH_FOREST
    if (steps->kind == FLOC_FOREST)
        floc_predict_forest(model, FLOC_AT(floc_forest, model, *steps),
                            probabilities ? FLOC_AT(floc_link, model, steps[1]) : NULL, rows, out,
                            scratch);
#endif
#ifdef FLOC_WITH_TREE_SUM
    if (steps->kind == FLOC_TREE_SUM)
        floc_predict_sum(model, FLOC_AT(floc_tree_sum, model, *steps), probabilities, rows, out,
                         scratch);
#endif
}

#endif
