/* usage: regions_unload LIBRARY  A thread that has made a pass ends after dlclose. */
#include <dlfcn.h>
#include <pthread.h>

static void *use_and_unload(void *library)
{
    void *(*get)(const char *) = dlsym(library, "tare_region_get");
    void (*begin)(void *) = dlsym(library, "tare_begin"),
                       (*end)(void *) = dlsym(library, "tare_end");
    begin(get("plugin"));
    end(get("plugin"));
    dlclose(library);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    return !library || pthread_create(&thread, NULL, use_and_unload, library) ||
           pthread_join(thread, NULL);
}
