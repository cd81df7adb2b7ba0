/* Scores rows.bin with no operating system, and prints the vector width and the outputs in hex. */
#include "model.c"

extern const model_value rows[];
__asm__(".pushsection .rodata; .balign 8; rows: .incbin \"rows.bin\"; .popsection");

static model_value out[N_ROWS * MODEL_N_OUTPUTS];

void *memcpy(void *to, const void *from, size_t n)
{
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(n) : : "memory");
    return to;
}

void *memset(void *to, int byte, size_t n)
{
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(n) : "a"(byte) : "memory");
    return to;
}

static void put(char character)
{
    __asm__ volatile("outb %0, $0xe9" : : "a"(character));
}

static void print(const void *data, size_t n)
{
    const unsigned char *bytes = data;
    put('{');
    for (size_t i = 0; i < n; i++) {
        put("0123456789abcdef"[bytes[i] / 16]);
        put("0123456789abcdef"[bytes[i] % 16]);
    }
    put('}');
}

__attribute__((section(".start"))) void start(void)
{
    __builtin_cpu_init();
    const unsigned char width = (unsigned char)model_scan_width();
    print(&width, 1);
    model_predict_batch(rows, N_ROWS, out);
    print(out, sizeof out);
    memset(out, 0, sizeof out);
    for (size_t row = 0; row < N_ROWS; row++)
        model_predict(rows + row * MODEL_N_FEATURES, out + row * MODEL_N_OUTPUTS);
    print(out, sizeof out);
    __builtin_trap(); /* nothing handles a fault, so the emulator stops */
}
