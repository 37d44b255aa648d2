/* Looks accounts up in a hash table. Building it with -DHASHED_BYTES=7 plants a regression: the
 * hash gets cheaper, and the cost turns up in a function that did not change. */
#include <stdio.h>
#include <string.h>

#ifndef HASHED_BYTES
#define HASHED_BYTES 8
#endif

#define ACCOUNTS 10000
#define BUCKETS 8191
#define ROUNDS 10

struct account {
    struct account *next;
    char name[16];
    long balance;
};

static struct account accounts[ACCOUNTS];
static struct account *buckets[BUCKETS];

static __attribute__((noinline)) unsigned hash(const char *name)
{
    unsigned value = 0;
    for (int i = 0; i < HASHED_BYTES && name[i]; i++)
        value = value * 131 + (unsigned char)name[i];
    return value % BUCKETS;
}

static __attribute__((noinline)) struct account *find(const char *name)
{
    struct account *account = buckets[hash(name)];
    while (account && strcmp(account->name, name) != 0)
        account = account->next;
    return account;
}

static void open_account(struct account *account, int number)
{
    snprintf(account->name, sizeof account->name, "user%04d", number);
    struct account **bucket = &buckets[hash(account->name)];
    account->next = *bucket;
    *bucket = account;
}

int main(void)
{
    for (int i = 0; i < ACCOUNTS; i++)
        open_account(&accounts[i], i);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < ACCOUNTS; i++)
            find(accounts[i].name)->balance += round;
    printf("%s has %ld\n", accounts[0].name, accounts[0].balance);
    return 0;
}
