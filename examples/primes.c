/* Counts the primes below 200,000 in two ways, so that a profile shows what each way costs. */
#include <stdbool.h>
#include <stdio.h>

#define LIMIT 200000

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

static int count_by_division(void)
{
    int count = 0;

    for (int number = 2; number < LIMIT; number++)
        count += is_prime(number);
    return count;
}

static void cross_out_multiples(bool *composite, int prime)
{
    for (int multiple = 2 * prime; multiple < LIMIT; multiple += prime)
        composite[multiple] = true;
}

static int count_by_sieve(void)
{
    static bool composite[LIMIT];
    int count = 0;

    for (int number = 2; number < LIMIT; number++) {
        if (!composite[number]) {
            cross_out_multiples(composite, number);
            count++;
        }
    }
    return count;
}

int main(void)
{
    printf("%d primes by division, %d by sieve\n", count_by_division(), count_by_sieve());
    return 0;
}
