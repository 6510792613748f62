#include "base/dynlib.h"

#include <dlfcn.h>

int dynlib_load(const char *soname, const char *names, void *pointers, struct error *err)
{
	void *library = dlopen(soname, RTLD_LAZY);

	if (!library)
		return error_invalid(err, "cannot load %s", dlerror());
	for (void **pointer = pointers; *names; names += strlen(names) + 1)
		if (!(*pointer++ = dlsym(library, names)))
			return error_invalid(err, "%s has no %s", soname, names);
	return 0;
}
