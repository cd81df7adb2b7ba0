# A classifier on a Cortex-M0, with no C library and no floating-point routines.
#
#     make        builds firmware.elf and prints its size
#     make run    runs it on QEMU's micro:bit

MODEL ?= ../penguins/model.json
TREECOMPILE ?= treecompile

CC = arm-none-eabi-gcc
# One section a function lets the linker drop all that model_classify does not need.
CFLAGS = -mcpu=cortex-m0 -mthumb -std=c99 -Os -Wall -Wextra -Werror -ffunction-sections -fdata-sections
LDFLAGS = -nostdlib -T microbit.ld -Wl,--gc-sections

firmware.elf: main.c model.c microbit.ld
	$(CC) $(CFLAGS) $(LDFLAGS) main.c model.c -o $@
	arm-none-eabi-size $@

model.c: $(MODEL)
	$(TREECOMPILE) build $< --target c --optimize size --max-flash 4096 -o $@

run: firmware.elf
	qemu-system-arm -M microbit -nographic -semihosting -kernel $<

clean:
	rm -f firmware.elf model.c model.h

.PHONY: run clean
