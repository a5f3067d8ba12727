# Two processes, because importing PyTorch and JAX takes longer than most of the tests. test_install.py is run by hand.
function(add_python_test name)
  add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python TALLY_REQUIRE_ALL=$<BOOL:${TALLY_REQUIRE_ALL}>
                  OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

get_directory_property(Python_EXECUTABLE DIRECTORY ${PROJECT_SOURCE_DIR}/src/python DEFINITION Python_EXECUTABLE)
add_python_test(numpy test_numpy.py test_process.py test_jax.py)
add_python_test(torch test_torch.py test_torch_gpu.py test_torch_scatter.py test_examples.py)

if(MPI_FOUND)
  add_test(NAME python.ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${Python_EXECUTABLE} -B -m pytest -q
                                     -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_distributed.py)
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python OMP_NUM_THREADS=1 ${tally_mpi_environment})
  set_tests_properties(python.ranks PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
endif()
