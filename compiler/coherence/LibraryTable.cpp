// A function belongs here only if it uses no more of the program's memory than its row says, and
// keeps no pointer through which a later call does.
#include "compiler/coherence/LibraryTable.h"

namespace parloop::coherence {

using enum CallKind;
using enum Role;

// clang-format off
static constexpr LibraryRow Rows[] = {
    // parloop's own.
    {Plain, {Pointer, Number}, "parloop_keep parloop_release parloop_to_host parloop_to_device"},
    {Plain, {}, "parloop_not_launched parloop_last_device parloop_pop_device "
                "parloop_host_handler_installed"},
    {Plain, {Number, Pointer}, "parloop_original_ran"},
    // It takes all data back before it runs any.
    {Plain, {Pointer, Pointer, Pointer, Pointer}, "parloop_share"},
    {Plain, {Pointer}, "parloop_read_counters"},
    {Plain, {Text}, "parloop_push_device"},

    // Arithmetic and random numbers.
    {Maths, {Numbers},
     "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp ~exp10 exp2 "
     "expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma llrint llround log log10 "
     "log1p log2 logb lrint lround nearbyint nextafter nexttoward pow remainder rint round scalbn "
     "scalbln sin sinh sqrt tan tanh tgamma trunc ~j0 ~j1 ~jn ~y0 ~y1 ~yn cabs carg cexp clog cpow "
     "csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh cacosh catanh"},
    {Maths, {Numbers, Out}, "frexp modf remquo"},
    {Maths, {Number, Out, Out}, "~sincos"},
    {Plain, {Number, Out}, "~lgamma_r ~lgammaf_r ~lgammal_r"},
    {Plain, {Numbers}, "__muldc3 __mulsc3 __mulxc3 __divdc3 __divsc3 __divxc3"},
    {Plain, {Text}, "nan nanf nanl"},
    {Plain, {Number}, "abs labs llabs ~srand48"},
    {Plain, {Number, Number}, "div ldiv lldiv"},
    {Plain, {}, "~drand48 ~lrand48 ~mrand48"},
    {Plain, {Out}, "~rand_r ~erand48 ~nrand48 ~jrand48"},
    {Random, {}, "rand ~random"},
    {Random, {Number}, "srand ~srandom"},

    // Characters, text and memory.
    {Plain, {Number}, "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct "
                      "isspace isupper isxdigit tolower toupper"},
    {Plain, {Text}, "strlen"},
    {Plain, {Text, Text}, "strcmp strstr strspn strcspn strpbrk strcoll ~strcasecmp ~strcasestr"},
    {Plain, {Text, Number}, "strrchr"},
    {Plain, {TextUpTo, Character}, "strchr"},
    {Plain, {Reads, Size}, "~strnlen"},
    {Plain, {Reads, Reads, Size}, "memcmp ~bcmp strncmp ~strncasecmp"},
    {Plain, {Reads, Number, Size}, "memchr ~memrchr"},
    {Plain, {Writes, Reads, Size}, "memcpy memmove strncpy ~mempcpy"},
    {Plain, {Writes, Reads, Size, Number}, "__memcpy_chk __memmove_chk __strncpy_chk"},
    {Plain, {Writes, Number, Size}, "memset"},
    {Plain, {Writes, Number, Size, Number}, "__memset_chk"},
    {Plain, {Writes, Size}, "~bzero ~explicit_bzero"},
    {Plain, {TextCopy, Second, Numbers}, "strcpy ~stpcpy __strcpy_chk __stpcpy_chk"},
    {Plain, {TextAppended, Second, Numbers}, "strcat strncat __strcat_chk __strncat_chk"},
    {Guarded, {Text, Numbers, ReturnsText}, "strdup strndup"},
    {Guarded, {Tokens, Text}, "strtok"},
    {Guarded, {Tokens, Text, Second}, "strtok_r"},
    {Plain, {Numeral}, "atoi atol atoll atof"},
    {Plain, {Numeral, Out}, "strtod strtof strtold"},
    {Plain, {Numeral, Out, Number}, "strtol strtoul strtoll strtoull strtoimax strtoumax"},
    {Plain, {Writes, Size, Prints}, "snprintf"},
    {Plain, {Writes, Size, Number, Number, Prints}, "__snprintf_chk"},
    {Plain, {Writes, Size, Numbers, Prints, List}, "vsnprintf __vsnprintf_chk"},
    {Plain, {Formatted, Numbers, Prints}, "sprintf __sprintf_chk"},
    {Plain, {Formatted, Numbers, Prints, List}, "vsprintf __vsprintf_chk"},
    {Plain, {Formatted, Scans}, "sscanf"},
    {Plain, {Formatted, Scans, List}, "vsscanf"},
    {Guarded, {Writes, Count, Size, Comparator}, "qsort"},
    {Guarded, {Writes, Count, Size, Comparator, Pointer}, "qsort_r"},
    // Only the comparator reads the key and the elements.
    {Plain, {Pointer, Pointer, Number, Number, Comparator}, "bsearch"},

    // The heap and mappings.
    {Allocate, {Size}, "malloc"},
    {Allocate, {Count, Size}, "calloc"},
    {Allocate, {Number, Size}, "aligned_alloc ~memalign"},
    {Allocate, {Block, Size}, "realloc"},
    {Guarded, {Out, Number, Number}, "posix_memalign"},
    {New, {Size}, "_Znwm _Znam"},
    {New, {Size, Number}, "_ZnwmSt11align_val_t _ZnamSt11align_val_t"},
    {Guarded, {Numbers, Pointer}, "_ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t "
     "_ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t"},
    {Free, {Block}, "free _ZdlPv _ZdaPv"},
    {Free, {Block, Number}, "_ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t"},
    {Free, {Block, Number, Number}, "_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t"},
    {System, {ChangedPages, Size, Numbers, ReturnsPages}, "mmap mmap64"},
    {System, {ChangedPages, Size, Number}, "mprotect madvise posix_madvise msync"},
    {System, {DeadPages, Size}, "munmap"},

    // The process, and time.
    {Plain, {}, "__errno_location ~getpid ~getpagesize ~get_nprocs ~sched_getcpu pthread_self"},
    {Plain, {Number}, "~sysconf ~isatty"},
    {Plain, {Text, Environment}, "getenv ~secure_getenv"},
    {Guarded, {Number, ReturnsText}, "strerror"},
    {Guarded, {Writes, Size}, "gethostname"},
    {Guarded, {Pointer, Pointer, Pointer}, "__cxa_atexit"},
    {Clock, {}, "clock omp_get_wtime MPI_Wtime"},
    {Clock, {Out}, "time ~times"},
    {Clock, {Number, Out}, "~clock_gettime"},
    {Clock, {Out, Number}, "timespec_get"},
    {Clock, {Out, Out}, "~gettimeofday"},
    {Clock, {Number, LargeOut}, "~getrusage"},
    {Plain, {Number, Number}, "difftime"},
    {Guarded, {In, ReturnsStruct, Environment}, "localtime gmtime"},
    {Guarded, {In, LargeOut, Environment}, "localtime_r gmtime_r ctime_r"},
    {Guarded, {LargeOut, ReturnsText, Environment}, "ctime asctime"},
    {Guarded, {LargeOut, Environment}, "mktime"},
    {Guarded, {Writes, Size, Text, LargeOut, Environment}, "strftime"},
    {System, {}, "sched_yield thrd_yield"},
    {System, {Number}, "sleep usleep"},
    {System, {Numbers, In, Out}, "nanosleep clock_nanosleep thrd_sleep"},

    // Locks. Waiting for a condition needs another thread, so it is not here.
    {Guarded, {Lock},
     "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy "
     "pthread_spin_lock pthread_spin_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock "
     "pthread_rwlock_unlock mtx_lock mtx_trylock mtx_unlock "
     "__cxa_guard_acquire __cxa_guard_release "
     "omp_init_lock omp_destroy_lock omp_set_lock omp_unset_lock omp_test_lock omp_init_nest_lock "
     "omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock omp_test_nest_lock"},
    {Guarded, {Pointer, Number, Lock}, "__kmpc_critical __kmpc_end_critical"},
    {Guarded, {Lock}, "lock try_lock unlock destroy", "mutex recursive_mutex"},

    // OpenMP's settings. A program without OpenMP often has stand-ins of these names.
    {Guarded, {},
     "omp_get_num_threads omp_get_max_threads omp_get_thread_num omp_get_num_procs omp_in_parallel "
     "omp_get_dynamic omp_get_nested omp_get_thread_limit omp_get_max_active_levels omp_get_level "
     "omp_get_active_level omp_in_final omp_get_proc_bind omp_get_num_places omp_get_place_num "
     "omp_get_num_teams omp_get_team_num omp_get_cancellation omp_get_default_device "
     "omp_get_wtick"},
    {Guarded, {Numbers},
     "omp_set_num_threads omp_set_dynamic omp_set_nested omp_set_max_active_levels "
     "omp_set_schedule omp_set_default_device omp_get_ancestor_thread_num omp_get_team_size "
     "omp_get_place_num_procs"},
    {Guarded, {Out, Out}, "omp_get_schedule"},
    {Guarded, {Pointer}, "__kmpc_global_thread_num"},

    // Standard input and output.
    {Plain, {Numbers, Prints, Stdout}, "printf __printf_chk"},
    {Plain, {Numbers, Prints, List, Stdout}, "vprintf __vprintf_chk"},
    {Plain, {OutFile, Numbers, Prints}, "fprintf __fprintf_chk"},
    {Plain, {OutFile, Numbers, Prints, List}, "vfprintf __vfprintf_chk"},
    {Plain, {Text, Stdout}, "puts"},
    {Plain, {Text, Stderr}, "perror"},
    {Plain, {Number, Stdout}, "putchar"},
    {Plain, {Text, OutFile}, "fputs"},
    {Plain, {Number, OutFile}, "fputc putc ungetc"},
    {Plain, {Reads, Size, Count, OutFile}, "fwrite"},
    {Plain, {OutFile}, "fflush ftell feof ferror clearerr ~fileno"},
    {Plain, {Scans, Stdin}, "scanf"},
    {Plain, {Scans, List, Stdin}, "vscanf"},
    {Plain, {InFile, Scans}, "fscanf"},
    {Plain, {InFile, Scans, List}, "vfscanf"},
    {Plain, {Stdin}, "getchar"},
    {Plain, {InFile}, "fgetc getc rewind"},
    {Plain, {Writes, Size, InFile}, "fgets"},
    {Plain, {Writes, Number, Size, InFile}, "__fgets_chk"},
    {Plain, {Writes, Size, Count, InFile}, "fread"},
    {Plain, {Writes, Number, Size, Count, InFile}, "__fread_chk"},
    {Plain, {InFile, Number, Number}, "fseek"},
    {Plain, {InFile, Out}, "fgetpos fsetpos"},
    {Guarded, {InFile, Numbers}, "fseeko fseeko64 ftello ftello64"},
    {Guarded, {Line, Second, Numbers, InFile}, "getline getdelim __getdelim"},
    // Each later call on the file looks at the buffer that it has.
    {Guarded, {OutFile, Pointer, Numbers}, "setvbuf setbuf"},
    {System, {Text, Text}, "fopen fopen64 rename"},
    {System, {Number, Text}, "fdopen"},
    {System, {}, "tmpfile tmpfile64"},
    {System, {OutFile}, "fclose"},

    // Files by name and by descriptor.
    {System, {Text, Numbers}, "open open64 __open_2 creat access mkdir rmdir remove unlink"},
    {System, {Text, LargeOut}, "stat stat64 lstat lstat64"},
    {System, {Number, LargeOut}, "fstat fstat64"},
    {System, {Number, Numbers}, "close fsync fdatasync ftruncate ftruncate64 dup dup2"},
    {Guarded, {Number, Numbers}, "lseek lseek64 posix_fadvise"},
    {Guarded, {InDescriptor, Writes, Size, Numbers}, "read __read_chk pread pread64"},
    {Guarded, {OutDescriptor, Reads, Size, Numbers}, "write pwrite pwrite64"},
    {Guarded, {OutDescriptor, Prints}, "dprintf"},

    // std::string. Without optimisation, even the simplest members are libstdc++'s.
    {Plain, {In},
     "size length empty capacity max_size data c_str begin end cbegin cend front back "
     "operator_string_view _M_data _M_local_data _M_is_local _M_get_allocator", "string"},
    {Plain, {In, Number}, "operator[]", "string"},
    {Guarded, {ReadString, Number}, "at", "string"},
    {Plain, {Out, Number}, "_M_capacity _M_length", "string"},
    {Plain, {Out, Address}, "_M_data", "string"},
    {Plain, {Out, Address, Pointer}, "construct", "string::_Alloc_hider"},
    {Plain, {Pointer}, "construct destroy", "allocator<char>"},
    {Plain, {Pointer, Pointer}, "construct", "allocator<char>"},
    {Plain, {Writes, Reads, Size}, "_S_copy _S_move", "string"},
    {Plain, {Writes, Size, Number}, "_S_assign", "string"},
    {Plain, {WrittenRange, ReadRange, Second}, "_S_copy_chars", "string"},
    {Guarded, {Pointer, Out, Number}, "_M_create", "string"},
    {Guarded, {NewString, Numbers}, "construct _M_construct __init", "string"},
    {Guarded, {NewString, Numbers, Pointer}, "construct", "string"},
    {Guarded, {NewString, Text, Pointer}, "construct", "string"},
    {Guarded, {NewString, Reads, Size, Pointer}, "construct", "string"},
    {Guarded, {NewString, Reads, Size, Numbers}, "__init __init_copy_ctor_external", "string"},
    {Guarded, {NewString, ReadString, Numbers}, "construct substr", "string"},
    {Guarded, {NewString, ReadString, Numbers, Pointer}, "construct", "string"},
    {Guarded, {NewString, ChangedString}, "construct", "string"},
    {Guarded, {DeadString}, "destroy _M_dispose", "string"},
    {Guarded, {ChangedString, Numbers},
     "append assign insert replace erase clear reserve resize shrink_to_fit push_back pop_back "
     "operator= operator+= _M_erase _M_replace_aux _M_set_length __grow_by", "string"},
    {Guarded, {ChangedString, Numbers, Text},
     "append assign insert replace operator= operator+=", "string"},
    {Guarded, {ChangedString, Numbers, Reads, Size},
     "append assign insert replace _M_append _M_replace _M_mutate", "string"},
    {Guarded, {ChangedString, Number, Number, Number, Number, Number, Size, Reads},
     "__grow_by_and_replace", "string"},
    {Guarded, {ChangedString, Address, Number, Address, Numbers}, "_M_replace_cold", "string"},
    {Guarded, {ChangedString, Numbers, ReadString, Numbers},
     "append assign insert replace operator= operator+= _M_assign", "string"},
    {Guarded, {ChangedString, ChangedString}, "assign operator= swap", "string"},
    {Guarded, {ReadString, Numbers, Text}, "compare", "string"},
    {Guarded, {ReadString, Numbers, Reads, Size}, "compare", "string"},
    {Guarded, {ReadString, Numbers, ReadString, Numbers}, "compare", "string"},
    {Guarded, {ReadString, Writes, Size, Number}, "copy", "string"},
#define SEARCHES "find rfind find_first_of find_last_of find_first_not_of find_last_not_of"
    {Plain, {ReadString, Numbers}, SEARCHES, "string"},
    {Plain, {ReadString, Text, Number}, SEARCHES, "string"},
    {Plain, {ReadString, Reads, Number, Size}, SEARCHES, "string"},
    {Plain, {ReadString, ReadString, Number}, SEARCHES, "string"},
    {Guarded, {NewString, Text, ReadString}, "operator+", "std"},
    {Guarded, {NewString, Number, ReadString}, "operator+", "std"},
    {Guarded, {NewString, ReadString, ReadString}, "operator+", "std"},
    {Guarded, {NewString, Number}, "to_string", "std"},
    {Guarded, {ReadString, Out, Numbers}, "stoi stol stoul stoll stoull stof stod stold", "std"},
    {Guarded, {WrittenRange, Second, Numbers}, "to_chars", "std"},
    {Guarded, {ReadRange, Second, Out, Numbers}, "from_chars", "std"},

    // The compiled parts of containers, algorithms and smart pointers.
    {Plain, {TreeNext}, "_Rb_tree_increment", "std"},
    {Plain, {TreePrevious}, "_Rb_tree_decrement", "std"},
    {Plain, {Number, Out, TreeParent, Second}, "_Rb_tree_insert_and_rebalance", "std"},
    {Plain, {TreeErased, Second}, "_Rb_tree_rebalance_for_erase", "std"},
    {Plain, {Out, ListLink}, "_M_hook", "__detail::_List_node_base"},
    {Plain, {ListLink}, "_M_unhook", "__detail::_List_node_base"},
    {Plain, {ListLink, ListLink}, "swap", "__detail::_List_node_base"},
    {Plain, {ListLink, ListLink, ListLink}, "_M_transfer", "__detail::_List_node_base"},
    {Plain, {WholeList}, "_M_reverse", "__detail::_List_node_base"},
    {Plain, {Out, Numbers}, "_M_need_rehash _M_next_bkt", "__detail::_Prime_rehash_policy"},
    {Guarded, {Number}, "__next_prime", "std"},
    {Plain, {Reads, Size, Numbers}, "_Hash_bytes __hash_memory", "std"},
    {Plain, {WrittenRange, Second, Pointer}, "__sort", "std"},
    {Plain, {SharedCounts}, "__release_weak", "__shared_weak_count"},
    {Plain, {Lock}, "lock", "__shared_weak_count"},
    {Plain, {Out}, "destroy", "__shared_weak_count __shared_count"},
    {Plain, {In, Pointer, Pointer, Number}, "__dynamic_cast"},

    // C++'s clocks, threads and entropy.
    {Clock, {}, "now", "chrono::_V2::steady_clock chrono::_V2::system_clock chrono::steady_clock "
                       "chrono::system_clock"},
    {System, {In}, "sleep_for", "this_thread"},
    {Plain, {}, "hardware_concurrency", "thread"},
    {System, {Out, ReadString}, "construct _M_init", "random_device"},
    {System, {Out}, "destroy _M_fini", "random_device"},
    {Guarded, {Out}, "operator() _M_getval", "random_device"},

    // Writing to and reading from streams.
    {Plain, {OutStream, Numbers}, "operator<< _M_insert put flush seekp tellp", "ostream"},
    {Plain, {OutStream, Pointer}, "operator<< _M_insert", "ostream"},
    {Plain, {OutStream, Manipulator}, "operator<<", "ostream"},
    {Plain, {OutStream, Buffer}, "operator<<", "ostream"},
    {Plain, {OutStream, Reads, Size}, "write __ostream_insert", "ostream std"},
    {Plain, {OutStream, Numbers}, "operator<< endl ends flush", "std"},
    {Plain, {OutStream, Text}, "operator<<", "std"},
    {Plain, {OutStream, ReadString}, "operator<<", "std"},
    {Plain, {InStream, Numbers},
     "get peek ignore putback unget seekg tellg sync ws", "istream std"},
    {Plain, {InStream, Out}, "operator>> _M_extract get", "istream std"},
    {Plain, {InStream, Manipulator}, "operator>>", "istream"},
    {Plain, {InStream, Writes, Size, Numbers},
     "read readsome get getline __istream_extract", "istream std"},
    {Guarded, {InStream, ChangedString, Numbers}, "operator>> getline", "std"},
    {Plain, {Out, OutStream}, "construct", "ostream::sentry"},
    {Plain, {Sentry}, "destroy", "ostream::sentry"},
    {Plain, {Out, InStream, Number}, "construct", "istream::sentry"},
    {Plain, {Pointer}, "fixed scientific hexfloat defaultfloat dec hex oct left right internal "
                       "boolalpha noboolalpha showpoint noshowpoint showpos noshowpos showbase "
                       "uppercase skipws noskipws unitbuf", "std"},

    // The state of streams, and their lives.
#define STRING_STREAMS "istringstream ostringstream stringstream"
#define FILE_STREAMS "ifstream ofstream fstream"
    {Plain, {Pointer}, "good eof fail bad rdstate rdbuf tie operator_bool operator! gcount is_open",
     "ios istream filebuf __basic_file<char> " STRING_STREAMS " " FILE_STREAMS},
    {Guarded, {Pointer, Numbers}, "clear setstate", "ios ios_base"},
    {Plain, {Pointer, Address, Numbers}, "_M_sync", "stringbuf"},
    {Guarded, {LargeOut}, "construct", "ios_base streambuf filebuf"},
    {Guarded, {LargeOut, Pointer}, "init", "ios ios_base"},
    {Guarded, {NewStream, Numbers}, "construct", STRING_STREAMS " " FILE_STREAMS},
    {Guarded, {NewStream, ReadString, Number}, "construct", STRING_STREAMS},
    {Guarded, {NewString, OutStream}, "str", STRING_STREAMS},
    {Guarded, {OutStream, ReadString}, "str", STRING_STREAMS},
    {Guarded, {OutStream, ChangedString}, "str", STRING_STREAMS},
    {Guarded, {NewString, Buffer}, "str", "stringbuf"},
    {Guarded, {Buffer, ReadString}, "str", "stringbuf"},
    {Guarded, {Buffer, ChangedString}, "str", "stringbuf"},
    {Guarded, {DeadStream}, "destroy", STRING_STREAMS},
    {System, {NewStream, Text, Number}, "construct", FILE_STREAMS},
    {System, {NewStream, ReadString, Number}, "construct", FILE_STREAMS},
    {System, {OutStream, Text, Number}, "open", FILE_STREAMS},
    {System, {OutStream, ReadString, Number}, "open", FILE_STREAMS},
    {System, {OutStream}, "close", FILE_STREAMS},
    {System, {DeadStream}, "destroy", FILE_STREAMS},
    {System, {Buffer, Text, Number}, "open", "filebuf"},
    {System, {DeadBuffer}, "close destroy", "filebuf"},
    {System, {Pointer}, "destroy", "__basic_file<char>"},
    // The second pointer leads to virtual tables. Only a base class's destructor has it.
    {Guarded, {DeadStream, Pointer}, "destroy", STRING_STREAMS},
    {System, {DeadStream, Pointer}, "destroy", FILE_STREAMS},
    {Plain, {Pointer, Pointer}, "destroy", "istream ostream iostream"},
    {Guarded, {StreamBase}, "destroy", "ios ios_base"},
    {Guarded, {DeadBuffer}, "destroy", "streambuf"},
    {Plain, {Buffer, Numbers}, "sgetc sbumpc snextc sputc in_avail pubsync", "streambuf"},

    // What the inline parts of streams call.
    {Plain, {Out}, "construct", "locale"},
    {Plain, {Out, Pointer}, "construct getloc", "locale ios_base"},
    {Plain, {Locale}, "destroy", "locale"},
    {Guarded, {Pointer, Pointer}, "use_facet", "locale"},
    {Plain, {VirtualOfCtype}, "_M_widen_init", "ctype<char>"},
    // do_widen and do_narrow; libc++ has them one slot later.
    {Virtual, {VirtualOfCtype, Number, Numbers}, "6 7 8 9", "ctype<char>"},
    // seekoff, seekpos, sync, showmanyc, underflow, uflow, pbackfail and overflow; xsgetn; xsputn.
    {Virtual, {VirtualOfBuffer, Numbers}, "4 5 6 7 9 10 11 13", "streambuf"},
    {Virtual, {VirtualOfBuffer, Writes, Size}, "8", "streambuf"},
    {Virtual, {VirtualOfBuffer, Reads, Size}, "12", "streambuf"},
};
// clang-format on

llvm::ArrayRef<LibraryRow> libraryTable() { return Rows; }

} // namespace parloop::coherence
