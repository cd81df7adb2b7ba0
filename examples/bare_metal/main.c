/* Names the species of one penguin, through the debugger's console. */
#include <math.h>
#include <stdint.h>

#include "model.h"

enum { PRINT = 0x04, EXIT = 0x18, FINISHED = 0x20026 };

static const char *const species[MODEL_N_OUTPUTS] = {
    [MODEL_CLASS_ADELIE] = "Adelie\n",
    [MODEL_CLASS_CHINSTRAP] = "Chinstrap\n",
    [MODEL_CLASS_GENTOO] = "Gentoo\n",
};

static void semihost(uint32_t operation, uintptr_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void reset(void)
{
    model_value x[MODEL_N_FEATURES];
    for (int i = 0; i < MODEL_N_FEATURES; i++)
        x[i] = NAN; /* missing, unless measured below */
    x[MODEL_FEATURE_BILL_LENGTH_MM] = 47.5f;
    x[MODEL_FEATURE_BILL_DEPTH_MM] = 15.0f;
    x[MODEL_FEATURE_FLIPPER_LENGTH_MM] = 217;
    x[MODEL_FEATURE_BODY_MASS_G] = 5100;

    semihost(PRINT, (uintptr_t)species[model_classify(x)]);
    semihost(EXIT, FINISHED);
}

extern char stack_top[];

__attribute__((section(".vectors"), used))
static const struct {
    void *stack;
    void (*start)(void);
} vectors = {stack_top, reset};
