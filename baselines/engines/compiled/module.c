/* The kernels for one instruction set, as a Python module. The build defines INITIALISER. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernels.h"

static PyObject *run(PyObject *module, PyObject *arguments) {
    const char *code;
    Py_ssize_t size, seeds, heads;
    if (!PyArg_ParseTuple(arguments, "y#nn", &code, &size, &seeds, &heads)) return NULL;
    run_program((const Instruction *)code, size / sizeof(Instruction), seeds, heads);
    Py_RETURN_NONE;
}

static PyObject *can_search(PyObject *module, PyObject *none) {
#ifdef AVX512
    if (__builtin_cpu_supports("avx512vnni")) Py_RETURN_TRUE;
#endif
    Py_RETURN_FALSE;
}

static PyMethodDef functions[] = {
    {"run", run, METH_VARARGS, NULL}, {"can_search", can_search, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kernels", NULL, 0, functions};

PyMODINIT_FUNC INITIALISER(void) {
    if (IS_SUPPORTED) return PyModule_Create(&definition);
    PyErr_SetString(PyExc_ImportError, "this processor lacks the instructions");
    return NULL;
}
