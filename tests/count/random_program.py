"""Writes seeded random assembly programs that end by printing their registers, flags and memory.

Control only goes forward, but for counted loops, so every program ends. Only flags that the
processor defines are ever read, and no register keeps a stack address, so a program's output is
the same in every run.

    python3 random_program.py SEED PASSES > program.S
"""
import random
import sys

# %r15 counts passes. Each entry has a register's 64-, 32- and 8-bit names.
REGISTERS = [(f"%r{x}x", f"%e{x}x", f"%{x}l") for x in "abcd"]
REGISTERS += [(f"%r{x}", f"%e{x}", f"%{x}l") for x in ("si", "di", "bp")]
REGISTERS += [(f"%r{n}", f"%r{n}d", f"%r{n}b") for n in range(8, 15)]
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
FUNCTIONS = 6
DATA_SIZE = 256
# Carry, parity, zero, sign, trap, direction and overflow. Logic leaves the adjust flag undefined.
DEFINED_FLAGS = 0xDC5


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0
        self.function = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def register(self, width=0):
        return self.random.choice(REGISTERS)[width]

    def condition(self):
        return self.random.choice(CONDITIONS)

    def number(self):
        return self.pick(0, 1, -1, self.random.randint(-128, 127), self.random.getrandbits(31))

    def memory(self):
        offset = self.random.randrange(DATA_SIZE - 16)
        return self.pick(f"cells+{offset}(%rip)", f"far_cells+{offset}(%rip)", f"%fs:{offset}")

    def through_slot(self, instruction, *targets):
        """The instruction, with SLOT standing for a table of the targets' addresses."""
        name = self.label()
        return (f".data 1; {name}: .quad {', '.join(targets)}; .text;"
                + instruction.replace("SLOT", f"{name}(%rip)"))

    def arithmetic(self):
        operation = self.pick("add", "sub", "adc", "sbb", "and", "or", "xor", "cmp", "test")
        width = self.random.randrange(3)
        a, b, memory = self.register(width), self.register(width), self.memory()
        return self.pick(
            f"{operation} {a}, {b}",
            f"{operation} {a}, {memory}",
            f"{operation} {memory}, {b}",
            f"{operation}q ${self.number()}, {memory}",
            f"{operation} ${self.number()}, {self.register()}",
            f"lock xadd {a}, {memory}",
            f"lock cmpxchg {a}, {memory}",
            f"neg {a}",
            f"imul $69069, {memory}, {self.register()}; add %r15, {self.register()}",
            f"mulq {memory}; cmp {a}, {b}",
        )

    def some_flags(self):
        """Instructions that write only some flags, or that may write none."""
        register = self.register()
        return self.pick(
            f"inc {register}", f"dec {register}", f"incl {self.memory()}", "stc", "clc", "cmc",
            f"rol $1, {register}", f"rcr $1, {register}", f"shl $0, {register}", "sahf",
            f"mov $0, %ecx; shr %cl, {register}", f"mov $64, %ecx; sar %cl, {register}",
            "mov $0, %ecx; repe cmpsb", f"lock cmpxchg8b {self.memory()}",
        )

    def flag_reader(self):
        condition, register = self.condition(), self.register()
        return self.pick(
            f"set{condition} {self.register(2)}",
            f"set{condition} {self.memory()}",
            f"cmov{condition} {self.register()}, {register}",
            f"cmov{condition} {self.memory()}, {self.register(1)}",
            f"pushf; pop {register}; and ${DEFINED_FLAGS}, {register}",
            f"add {register}, {self.register()}; {self.jump_over('')}; lahf",
        )

    def move(self):
        a, b, vector = self.register(), self.register(), f"%xmm{self.random.randrange(16)}"
        return self.pick(
            f"mov {a}, {b}", f"xchg {a}, {b}", f"lea {self.number()}({a}, {b}, 4), {a}",
            f"mov {self.register(2)}, {self.register(2)}", f"not {a}", f"bswap {a}",
            f"mov {a}, {self.memory()}", f"movzbl {self.memory()}, {self.register(1)}",
            f"mov %ah, {self.memory()}", f"movw $77, {self.memory()}",
            f"lea cells(%rip), {a}", f"push {self.memory()}; pop {self.memory()}",
            f"movups {self.memory()}, {vector}", f"movups {vector}, {self.memory()}",
            f"movq {a}, {vector}", f"pshufd $27, cells(%rip), {vector}", f"movq {vector}, {a}",
            f"push ${self.random.getrandbits(12) & 0x8D5}; popf",
        )

    def string(self):
        operation = self.pick("rep movsb", "rep movsw", "rep stosl", "rep lodsb", "repe cmpsb",
                              "repne scasb", "movsq")
        if self.random.random() < 0.3:
            operation = f"std; {operation}; cld"
        return (f"lea cells+{self.random.randrange(32, 200)}(%rip), %rsi;"
                f"lea far_cells+{self.random.randrange(32, 200)}(%rip), %rdi;"
                f"mov ${self.random.randrange(6)}, %ecx; {operation}")

    def system_call(self):
        """getuid, which like any system call sets %rcx and %r11."""
        return f"mov $102, %eax; syscall; and ${DEFINED_FLAGS}, %r11"

    def jump_over(self, skipped):
        end, register = self.label(), self.register()
        jump = self.pick(
            f"j{self.condition()} {end}",
            f"{{disp32}} j{self.condition()} {end}",
            f"jmp {end}",
            f"bnd jmp {end}",
            self.through_slot("jmp *SLOT", end),
            f"lea {end}(%rip), {register}; notrack jmp *{register}",
        )
        return f"{jump}; {skipped}; {end}:"

    def red_zone(self):
        """Keeps a value below the stack pointer across branches and a system call."""
        place = f"-{8 * self.random.randint(1, 16)}(%rsp)"
        between = self.pick(self.arithmetic, self.string, self.some_flags, self.system_call)()
        return (f"mov {self.register()}, {place}; {self.jump_over(self.arithmetic())}; {between};"
                f"{self.jump_over('')}; mov {place}, {self.register()}")

    def branch(self, depth):
        other, end = self.label(), self.label()
        return (f"j{self.condition()} {other}; {self.body(depth)}; jmp {end};"
                f"{other}: {self.body(depth)}; {end}:")

    def skip(self, depth):
        return self.jump_over(self.body(depth))

    def counter_branch(self, _depth):
        end = self.label()
        jump = self.pick("jrcxz", "jecxz", "loop", "loope", "loopne", "addr32 loop")
        return f"set{self.condition()} %cl; movzbl %cl, %ecx; {jump} {end}; {self.move()}; {end}:"

    def loop(self, depth):
        """Its counter is on the stack, and its branch leaves the flags alone."""
        top, again, end = self.label(), self.label(), self.label()
        return (f"mov ${self.random.randint(1, 3)}, %ecx; {top}: push %rcx; {self.body(depth)};"
                f"pop %rcx; loop {again}; jmp {end}; {again}: jmp {top}; {end}:")

    def switch(self, depth):
        cases, end = [self.label() for _ in range(2)], self.label()
        index, table = self.random.sample(REGISTERS, 2)
        load_table = self.through_slot(f"lea SLOT, {table[0]}", *cases)
        bodies = "".join(f"{case}: {self.body(depth)}; jmp {end};" for case in cases)
        return (f"set{self.condition()} {index[2]}; movzbl {index[2]}, {index[1]};"
                f"{load_table}; jmp *({table[0]}, {index[0]}, 8); {bodies} {end}:")

    def call(self, _depth):
        if self.function + 1 == FUNCTIONS:
            return self.move()
        callee = f"function{self.random.randrange(self.function + 1, FUNCTIONS)}"
        register = self.register()
        return self.pick(
            f"call {callee}",
            f"lea {callee}(%rip), {register}; call *{register}",
            self.through_slot("call *SLOT", callee),
            self.through_slot(f"push SLOT; call *(%rsp); pop {register}", callee),
            f"lea {callee}(%rip), {register}; mov {register}, -8(%rsp); call *-8(%rsp)",
        )

    def odd_return(self, _depth):
        """Returns that do not match their calls."""
        inner, end, register = self.label(), self.label(), self.register()
        return self.pick(
            f"call {end}; {end}: pop {register}",
            f"lea {end}(%rip), {register}; push {register}; ret; ud2; {end}:",
            f"call {inner}; ud2; {inner}: lea {end}(%rip), {register}; mov {register}, (%rsp);"
            f"ret; {end}:",
            f"push {register}; call {inner}; jmp {end}; {inner}: ret $8; {end}:",
            f"call {inner}; jmp {end}; {inner}: call 1f; ud2; 1: pop {register}; ret; {end}:",
            f"call maybe_skip; not %rdx; {end}:",
        )

    def statement(self, depth):
        if depth > 0 and self.random.random() < 0.45:
            return self.pick(self.branch, self.skip, self.counter_branch, self.loop, self.switch,
                             self.call, self.odd_return)(depth - 1)
        if self.random.random() < 0.15:
            return self.pick(self.red_zone, self.string)()
        return self.pick(self.arithmetic, self.some_flags, self.flag_reader, self.move)()

    def body(self, depth, most=3):
        return "\n".join(self.statement(depth) for _ in range(self.random.randint(most // 3, most)))

    def define(self, number):
        """Only the outermost function calls often, which keeps a pass short."""
        self.function = number
        name, last = f"function{number}", number + 1 == FUNCTIONS
        body = self.body(2, 12)
        calls = "".join(f"call function{n};" for n in range(1, FUNCTIONS)) if number == 0 else ""
        tails = [] if last else [f"jmp function{FUNCTIONS - 1}",
                                 f"j{self.condition()} function{FUNCTIONS - 1}; ret"]
        return f"FUNCTION({name})\n{body}\n{calls}\n{self.pick('ret', 'rep ret', *tails)}\nEND({name})"


# Each pass folds the state into a sum, so that a value that was wrong once stays visible.
TEMPLATE = """#include "asm.h"
FUNCTION(_start)
    mov $158, %eax; mov $0x1002, %edi; lea thread_cells(%rip), %rsi; syscall /* set %fs */
    {set_registers}
    mov ${passes}, %r15d
.Lpass:
    cmp %rax, %rbx
    call function0
    pushf; andq ${flags}, (%rsp); {push_registers}
    mov sum(%rip), %rax
    .rept {words}; pop %rdx; add %rdx, %rax; imul $1000003, %rax, %rax; rol $17, %rax; .endr
    mov %rax, sum(%rip)
    dec %r15
    jnz .Lpass
    {save_vectors}
    mov $1, %eax; mov $1, %edi; lea cells(%rip), %rsi; mov $end - cells, %edx; syscall
    mov $1, %eax; lea far_cells(%rip), %rsi; mov ${size}, %edx; syscall
    EXIT(0)
END(_start)

/* Returns past the three bytes after the call if the carry flag is set. */
FUNCTION(maybe_skip)
    jnc 1f
    addq $3, (%rsp)
1:  ret
END(maybe_skip)

{functions}

.data
.balign 64
cells: .fill {size} / 4, 4, 0x9e3779b9
thread_cells: .fill {size}, 1, 7
vectors: .skip 256
sum: .quad 0
end:

/* So far off that a displacement from anywhere but here is likely not to reach. */
.section .far, "aw"
far_cells: .fill {size}, 1, 1
"""


def source(seed, passes):
    writer = Writer(seed)
    functions = "\n".join(writer.define(number) for number in range(FUNCTIONS))
    names = [register[0] for register in REGISTERS]
    return TEMPLATE.format(
        passes=passes, flags=DEFINED_FLAGS, size=DATA_SIZE, words=len(names) + 1,
        set_registers="; ".join(f"movabs ${writer.random.getrandbits(63)}, {r}" for r in names),
        push_registers="; ".join(f"push {name}" for name in names),
        save_vectors="; ".join(f"movups %xmm{n}, vectors+{16 * n}(%rip)" for n in range(16)),
        functions=functions,
    )


def link_flags(seed):
    """Puts the program at a fixed address: low, about 2 GiB, or far above 4 GiB."""
    text = (0x400000, 0x7FF00000, 0x123400000000)[seed % 3]
    far = text + (0x200000, 0x70000000)[seed // 3 % 2]
    return (f"-Wl,-Ttext-segment={text:#x},--section-start=.far={far:#x}",)


if __name__ == "__main__":
    seed = int(sys.argv[1])
    print(f"/* link with {link_flags(seed)[0]} */\n{source(seed, int(sys.argv[2]))}")
