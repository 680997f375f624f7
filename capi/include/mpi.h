/* rankwise's C interface: MPI with the MPICH ABI, for 64-bit Linux.
 * The build makes this header from the tables in capi/table. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED
#define RANKWISE 1

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Message, MPI_Op;
typedef int MPI_Request, MPI_Session, MPI_Win, MPI_Fint;
typedef long MPI_Aint;
typedef long long MPI_Count, MPI_Offset;

/* The tags of these two structs are part of the names of C++ functions that take them. */
typedef struct ADIOI_FileD *MPI_File;
typedef struct MPI_Status {
  int count_lo, count_hi_and_cancelled;
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_Status;
typedef MPI_Status MPI_F08_status;

typedef int MPI_Copy_function(int object, int keyval, void *state, void *in, void *out, int *flag);
typedef int MPI_Delete_function(int object, int keyval, void *value, void *state);
typedef MPI_Copy_function MPI_Comm_copy_attr_function, MPI_Type_copy_attr_function, MPI_Win_copy_attr_function;
typedef MPI_Delete_function MPI_Comm_delete_attr_function, MPI_Type_delete_attr_function, MPI_Win_delete_attr_function;
typedef void MPI_Handler_function(int *object, int *code, ...);
typedef MPI_Handler_function MPI_Comm_errhandler_function, MPI_Comm_errhandler_fn;
typedef MPI_Handler_function MPI_Win_errhandler_function, MPI_Session_errhandler_function;
typedef void MPI_File_errhandler_function(MPI_File *file, int *code, ...);
typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *datatype);
typedef int MPI_Grequest_query_function(void *state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *state);
typedef int MPI_Grequest_cancel_function(void *state, int complete);
typedef int MPI_Datarep_conversion_function(void *, MPI_Datatype, int, void *, MPI_Offset, void *);
typedef int MPI_Datarep_conversion_function_c(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);
typedef int MPI_Datarep_extent_function(MPI_Datatype, MPI_Aint *, void *);
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function *)0)
#define MPI_CONVERSION_FN_NULL_C ((MPI_Datarep_conversion_function_c *)0)

extern int *const MPI_UNWEIGHTED, *const MPI_WEIGHTS_EMPTY;
extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

MPI_Copy_function MPIR_Dup_fn;
#define MPI_DUP_FN MPIR_Dup_fn
#define MPI_COMM_DUP_FN MPI_DUP_FN
#define MPI_TYPE_DUP_FN MPI_DUP_FN
#define MPI_WIN_DUP_FN MPI_DUP_FN
#define MPI_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_COMM_NULL_COPY_FN MPI_NULL_COPY_FN
#define MPI_TYPE_NULL_COPY_FN MPI_NULL_COPY_FN
#define MPI_WIN_NULL_COPY_FN MPI_NULL_COPY_FN
#define MPI_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_COMM_NULL_DELETE_FN MPI_NULL_DELETE_FN
#define MPI_TYPE_NULL_DELETE_FN MPI_NULL_DELETE_FN
#define MPI_WIN_NULL_DELETE_FN MPI_NULL_DELETE_FN

#define MPI_COMM_NULL ((MPI_Comm)0x04000000)
#define MPI_COMM_WORLD ((MPI_Comm)0x44000000)
#define MPI_COMM_SELF ((MPI_Comm)0x44000001)
#define MPI_GROUP_NULL ((MPI_Group)0x08000000)
#define MPI_GROUP_EMPTY ((MPI_Group)0x48000000)
#define MPI_REQUEST_NULL ((MPI_Request)0x2c000000)
#define MPI_MESSAGE_NULL ((MPI_Message)0x2c000000)
#define MPI_MESSAGE_NO_PROC ((MPI_Message)0x6c000000)
#define MPI_INFO_NULL ((MPI_Info)0x1c000000)
#define MPI_INFO_ENV ((MPI_Info)0x5c000001)
#define MPI_ERRHANDLER_NULL ((MPI_Errhandler)0x14000000)
#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)0x54000000)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)0x54000001)
#define MPI_ERRORS_ABORT ((MPI_Errhandler)0x54000003)
#define MPI_WIN_NULL ((MPI_Win)0x20000000)
#define MPI_SESSION_NULL ((MPI_Session)0x38000000)
#define MPI_FILE_NULL ((MPI_File)0)
#define MPI_OP_NULL ((MPI_Op)0x18000000)
#define MPI_MAX ((MPI_Op)0x58000001)
#define MPI_MIN ((MPI_Op)0x58000002)
#define MPI_SUM ((MPI_Op)0x58000003)
#define MPI_PROD ((MPI_Op)0x58000004)
#define MPI_LAND ((MPI_Op)0x58000005)
#define MPI_BAND ((MPI_Op)0x58000006)
#define MPI_LOR ((MPI_Op)0x58000007)
#define MPI_BOR ((MPI_Op)0x58000008)
#define MPI_LXOR ((MPI_Op)0x58000009)
#define MPI_BXOR ((MPI_Op)0x5800000a)
#define MPI_MINLOC ((MPI_Op)0x5800000b)
#define MPI_MAXLOC ((MPI_Op)0x5800000c)
#define MPI_REPLACE ((MPI_Op)0x5800000d)
#define MPI_NO_OP ((MPI_Op)0x5800000e)
#define MPI_DATATYPE_NULL ((MPI_Datatype)0x0c000000)
#define MPI_BYTE ((MPI_Datatype)0x4c00010d)
#define MPI_PACKED ((MPI_Datatype)0x4c00010f)
#define MPI_LB ((MPI_Datatype)0x4c000010)
#define MPI_UB ((MPI_Datatype)0x4c000011)
#define MPI_AINT ((MPI_Datatype)0x4c000843)
#define MPI_OFFSET ((MPI_Datatype)0x4c000844)
#define MPI_COUNT ((MPI_Datatype)0x4c000845)
#define MPI_CHAR ((MPI_Datatype)0x4c000101)
#define MPI_SIGNED_CHAR ((MPI_Datatype)0x4c000118)
#define MPI_UNSIGNED_CHAR ((MPI_Datatype)0x4c000102)
#define MPI_WCHAR ((MPI_Datatype)0x4c00040e)
#define MPI_C_BOOL ((MPI_Datatype)0x4c00013f)
#define MPI_SHORT ((MPI_Datatype)0x4c000203)
#define MPI_INT ((MPI_Datatype)0x4c000405)
#define MPI_LONG ((MPI_Datatype)0x4c000807)
#define MPI_LONG_LONG ((MPI_Datatype)0x4c000809)
#define MPI_LONG_LONG_INT ((MPI_Datatype)0x4c000809)
#define MPI_UNSIGNED_SHORT ((MPI_Datatype)0x4c000204)
#define MPI_UNSIGNED ((MPI_Datatype)0x4c000406)
#define MPI_UNSIGNED_LONG ((MPI_Datatype)0x4c000808)
#define MPI_UNSIGNED_LONG_LONG ((MPI_Datatype)0x4c000819)
#define MPI_INT8_T ((MPI_Datatype)0x4c000137)
#define MPI_INT16_T ((MPI_Datatype)0x4c000238)
#define MPI_INT32_T ((MPI_Datatype)0x4c000439)
#define MPI_INT64_T ((MPI_Datatype)0x4c00083a)
#define MPI_UINT8_T ((MPI_Datatype)0x4c00013b)
#define MPI_UINT16_T ((MPI_Datatype)0x4c00023c)
#define MPI_UINT32_T ((MPI_Datatype)0x4c00043d)
#define MPI_UINT64_T ((MPI_Datatype)0x4c00083e)
#define MPI_FLOAT ((MPI_Datatype)0x4c00040a)
#define MPI_DOUBLE ((MPI_Datatype)0x4c00080b)
#define MPI_LONG_DOUBLE ((MPI_Datatype)0x4c00100c)
#define MPIX_C_FLOAT16 ((MPI_Datatype)0x4c000246)
#define MPIX_BFLOAT16 ((MPI_Datatype)0x4c00024c)
#define MPI_C_COMPLEX ((MPI_Datatype)0x4c000840)
#define MPI_C_FLOAT_COMPLEX ((MPI_Datatype)0x4c000840)
#define MPI_C_DOUBLE_COMPLEX ((MPI_Datatype)0x4c001041)
#define MPI_C_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x4c002042)
#define MPI_CXX_BOOL ((MPI_Datatype)0x4c000133)
#define MPI_CXX_FLOAT_COMPLEX ((MPI_Datatype)0x4c000834)
#define MPI_CXX_DOUBLE_COMPLEX ((MPI_Datatype)0x4c001035)
#define MPI_CXX_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x4c002036)
#define MPI_CHARACTER ((MPI_Datatype)0x4c00011a)
#define MPI_INTEGER ((MPI_Datatype)0x4c00041b)
#define MPI_LOGICAL ((MPI_Datatype)0x4c00041d)
#define MPI_REAL ((MPI_Datatype)0x4c00041c)
#define MPI_DOUBLE_PRECISION ((MPI_Datatype)0x4c00081f)
#define MPI_COMPLEX ((MPI_Datatype)0x4c00081e)
#define MPI_DOUBLE_COMPLEX ((MPI_Datatype)0x4c001022)
#define MPI_INTEGER1 ((MPI_Datatype)0x4c00012d)
#define MPI_INTEGER2 ((MPI_Datatype)0x4c00022f)
#define MPI_INTEGER4 ((MPI_Datatype)0x4c000430)
#define MPI_INTEGER8 ((MPI_Datatype)0x4c000831)
#define MPI_INTEGER16 ((MPI_Datatype)0x4c001032)
#define MPI_LOGICAL1 ((MPI_Datatype)0x4c000147)
#define MPI_LOGICAL2 ((MPI_Datatype)0x4c000248)
#define MPI_LOGICAL4 ((MPI_Datatype)0x4c000449)
#define MPI_LOGICAL8 ((MPI_Datatype)0x4c00084a)
#define MPI_LOGICAL16 ((MPI_Datatype)0x4c00104b)
#define MPI_REAL2 ((MPI_Datatype)0x4c000226)
#define MPI_REAL4 ((MPI_Datatype)0x4c000427)
#define MPI_REAL8 ((MPI_Datatype)0x4c000829)
#define MPI_REAL16 ((MPI_Datatype)0x4c00102b)
#define MPI_COMPLEX4 ((MPI_Datatype)0x4c00042e)
#define MPI_COMPLEX8 ((MPI_Datatype)0x4c000828)
#define MPI_COMPLEX16 ((MPI_Datatype)0x4c00102a)
#define MPI_COMPLEX32 ((MPI_Datatype)0x4c00202c)
#define MPI_FLOAT_INT ((MPI_Datatype)0x8c000000)
#define MPI_DOUBLE_INT ((MPI_Datatype)0x8c000001)
#define MPI_LONG_INT ((MPI_Datatype)0x8c000002)
#define MPI_SHORT_INT ((MPI_Datatype)0x8c000003)
#define MPI_LONG_DOUBLE_INT ((MPI_Datatype)0x8c000004)
#define MPI_2INT ((MPI_Datatype)0x4c000816)
#define MPI_2INTEGER ((MPI_Datatype)0x4c000820)
#define MPI_2REAL ((MPI_Datatype)0x4c000821)
#define MPI_2DOUBLE_PRECISION ((MPI_Datatype)0x4c001023)
#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)-1)
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#define MPI_STATUS_IGNORE ((MPI_Status *)1)
#define MPI_STATUSES_IGNORE ((MPI_Status *)1)
#define MPI_ERRCODES_IGNORE ((int *)0)
#define MPI_ARGV_NULL ((char **)0)
#define MPI_ARGVS_NULL ((char ***)0)
#define MPI_DISPLACEMENT_CURRENT ((MPI_Offset)-54278278)
#define MPI_VERSION 4
#define MPI_SUBVERSION 1
#define MPI_UNDEFINED (-32766)
#define MPI_BSEND_OVERHEAD 96
#define MPI_F_STATUS_SIZE 5
#define MPI_F_SOURCE 2
#define MPI_F_TAG 3
#define MPI_F_ERROR 4
#define MPI_MAX_PROCESSOR_NAME 128
#define MPI_MAX_LIBRARY_VERSION_STRING 8192
#define MPI_MAX_ERROR_STRING 512
#define MPI_MAX_OBJECT_NAME 128
#define MPI_MAX_INFO_KEY 255
#define MPI_MAX_INFO_VAL 1024
#define MPI_MAX_STRINGTAG_LEN 256
#define MPI_MAX_PORT_NAME 256
#define MPI_MAX_PSET_NAME_LEN 256
#define MPI_MAX_DATAREP_STRING 128
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2
#define MPI_PROC_NULL (-1)
#define MPI_ANY_SOURCE (-2)
#define MPI_ROOT (-3)
#define MPI_ANY_TAG (-1)
#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3
#define MPI_IDENT 0
#define MPI_CONGRUENT 1
#define MPI_SIMILAR 2
#define MPI_UNEQUAL 3
#define MPI_GRAPH 1
#define MPI_CART 2
#define MPI_DIST_GRAPH 3
#define MPI_COMM_TYPE_SHARED 1
#define MPI_COMM_TYPE_HW_GUIDED 2
#define MPI_COMM_TYPE_HW_UNGUIDED 3
#define MPI_COMM_TYPE_RESOURCE_GUIDED 4
#define MPI_WIN_FLAVOR_CREATE 1
#define MPI_WIN_FLAVOR_ALLOCATE 2
#define MPI_WIN_FLAVOR_DYNAMIC 3
#define MPI_WIN_FLAVOR_SHARED 4
#define MPI_WIN_SEPARATE 1
#define MPI_WIN_UNIFIED 2
#define MPI_KEYVAL_INVALID 0x24000000
#define MPI_TAG_UB 0x64400001
#define MPI_HOST 0x64400003
#define MPI_IO 0x64400005
#define MPI_WTIME_IS_GLOBAL 0x64400007
#define MPI_UNIVERSE_SIZE 0x64400009
#define MPI_LASTUSEDCODE 0x6440000b
#define MPI_APPNUM 0x6440000d
#define MPI_WIN_BASE 0x66000001
#define MPI_WIN_SIZE 0x66000003
#define MPI_WIN_DISP_UNIT 0x66000005
#define MPI_WIN_CREATE_FLAVOR 0x66000007
#define MPI_WIN_MODEL 0x66000009
#define MPI_ORDER_C 56
#define MPI_ORDER_FORTRAN 57
#define MPI_TYPECLASS_REAL 1
#define MPI_TYPECLASS_INTEGER 2
#define MPI_TYPECLASS_COMPLEX 3
#define MPI_DISTRIBUTE_DFLT_DARG (-49767)
#define MPI_DISTRIBUTE_BLOCK 121
#define MPI_DISTRIBUTE_CYCLIC 122
#define MPI_DISTRIBUTE_NONE 123
#define MPI_COMBINER_NAMED 1
#define MPI_COMBINER_DUP 2
#define MPI_COMBINER_CONTIGUOUS 3
#define MPI_COMBINER_VECTOR 4
#define MPI_COMBINER_HVECTOR 6
#define MPI_COMBINER_INDEXED 7
#define MPI_COMBINER_HINDEXED 9
#define MPI_COMBINER_INDEXED_BLOCK 10
#define MPI_COMBINER_HINDEXED_BLOCK 19
#define MPI_COMBINER_STRUCT 12
#define MPI_COMBINER_SUBARRAY 13
#define MPI_COMBINER_DARRAY 14
#define MPI_COMBINER_RESIZED 18
#define MPI_COMBINER_VALUE_INDEX 20
#define MPI_COMBINER_F90_REAL 15
#define MPI_COMBINER_F90_COMPLEX 16
#define MPI_COMBINER_F90_INTEGER 17
#define MPI_COMBINER_HVECTOR_INTEGER 5
#define MPI_COMBINER_HINDEXED_INTEGER 8
#define MPI_COMBINER_STRUCT_INTEGER 11
#define MPI_LOCK_EXCLUSIVE 234
#define MPI_LOCK_SHARED 235
#define MPI_SEEK_SET 600
#define MPI_SEEK_CUR 602
#define MPI_SEEK_END 604
#define MPI_MODE_NOCHECK 1024
#define MPI_MODE_NOSTORE 2048
#define MPI_MODE_NOPUT 4096
#define MPI_MODE_NOPRECEDE 8192
#define MPI_MODE_NOSUCCEED 16384
#define MPI_MODE_CREATE 1
#define MPI_MODE_RDONLY 2
#define MPI_MODE_WRONLY 4
#define MPI_MODE_RDWR 8
#define MPI_MODE_DELETE_ON_CLOSE 16
#define MPI_MODE_UNIQUE_OPEN 32
#define MPI_MODE_EXCL 64
#define MPI_MODE_APPEND 128
#define MPI_MODE_SEQUENTIAL 256
#define MPI_SUCCESS 0
#define MPI_ERR_BUFFER 1
#define MPI_ERR_COUNT 2
#define MPI_ERR_TYPE 3
#define MPI_ERR_TAG 4
#define MPI_ERR_COMM 5
#define MPI_ERR_RANK 6
#define MPI_ERR_ROOT 7
#define MPI_ERR_GROUP 8
#define MPI_ERR_OP 9
#define MPI_ERR_TOPOLOGY 10
#define MPI_ERR_DIMS 11
#define MPI_ERR_ARG 12
#define MPI_ERR_UNKNOWN 13
#define MPI_ERR_TRUNCATE 14
#define MPI_ERR_OTHER 15
#define MPI_ERR_INTERN 16
#define MPI_ERR_IN_STATUS 17
#define MPI_ERR_PENDING 18
#define MPI_ERR_REQUEST 19
#define MPI_ERR_ACCESS 20
#define MPI_ERR_AMODE 21
#define MPI_ERR_BAD_FILE 22
#define MPI_ERR_CONVERSION 23
#define MPI_ERR_DUP_DATAREP 24
#define MPI_ERR_FILE_EXISTS 25
#define MPI_ERR_FILE_IN_USE 26
#define MPI_ERR_FILE 27
#define MPI_ERR_INFO 28
#define MPI_ERR_INFO_KEY 29
#define MPI_ERR_INFO_VALUE 30
#define MPI_ERR_INFO_NOKEY 31
#define MPI_ERR_IO 32
#define MPI_ERR_NAME 33
#define MPI_ERR_NO_MEM 34
#define MPI_ERR_NOT_SAME 35
#define MPI_ERR_NO_SPACE 36
#define MPI_ERR_NO_SUCH_FILE 37
#define MPI_ERR_PORT 38
#define MPI_ERR_QUOTA 39
#define MPI_ERR_READ_ONLY 40
#define MPI_ERR_SERVICE 41
#define MPI_ERR_SPAWN 42
#define MPI_ERR_UNSUPPORTED_DATAREP 43
#define MPI_ERR_UNSUPPORTED_OPERATION 44
#define MPI_ERR_WIN 45
#define MPI_ERR_BASE 46
#define MPI_ERR_LOCKTYPE 47
#define MPI_ERR_KEYVAL 48
#define MPI_ERR_RMA_CONFLICT 49
#define MPI_ERR_RMA_SYNC 50
#define MPI_ERR_SIZE 51
#define MPI_ERR_DISP 52
#define MPI_ERR_ASSERT 53
#define MPI_ERR_RMA_RANGE 55
#define MPI_ERR_RMA_ATTACH 56
#define MPI_ERR_RMA_SHARED 57
#define MPI_ERR_RMA_FLAVOR 58
#define MPI_ERR_SESSION 75
#define MPI_ERR_PROC_ABORTED 76
#define MPI_ERR_VALUE_TOO_LARGE 77
#define MPI_ERR_ERRHANDLER 80
#define MPI_ERR_ABI 81
#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103
#define MPI_ERR_LASTCODE 0x3fffffff

#define RANKWISE_DECLARE(result, name, parameters) result name parameters; result P##name parameters;

RANKWISE_DECLARE(int, MPI_Comm_create_keyval, (MPI_Comm_copy_attr_function *comm_copy_attr_fn, MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval, void *extra_state))
RANKWISE_DECLARE(int, MPI_Type_create_keyval, (MPI_Type_copy_attr_function *type_copy_attr_fn, MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval, void *extra_state))
RANKWISE_DECLARE(int, MPI_Comm_free_keyval, (int *comm_keyval))
RANKWISE_DECLARE(int, MPI_Type_free_keyval, (int *type_keyval))
RANKWISE_DECLARE(int, MPI_Comm_set_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val))
RANKWISE_DECLARE(int, MPI_Comm_get_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag))
RANKWISE_DECLARE(int, MPI_Comm_delete_attr, (MPI_Comm comm, int comm_keyval))
RANKWISE_DECLARE(int, MPI_Type_set_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val))
RANKWISE_DECLARE(int, MPI_Type_get_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag))
RANKWISE_DECLARE(int, MPI_Type_delete_attr, (MPI_Datatype datatype, int type_keyval))
RANKWISE_DECLARE(int, MPI_Keyval_create, (MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval, void *extra_state))
RANKWISE_DECLARE(int, MPI_Keyval_free, (int *keyval))
RANKWISE_DECLARE(int, MPI_Attr_put, (MPI_Comm comm, int keyval, void *attribute_val))
RANKWISE_DECLARE(int, MPI_Attr_get, (MPI_Comm comm, int keyval, void *attribute_val, int *flag))
RANKWISE_DECLARE(int, MPI_Attr_delete, (MPI_Comm comm, int keyval))
RANKWISE_DECLARE(int, MPI_Info_create, (MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Info_free, (MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Get_hw_resource_info, (MPI_Info *hw_info))
RANKWISE_DECLARE(int, MPI_Info_create_env, (int argc, char *argv[], MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo))
RANKWISE_DECLARE(int, MPI_Info_set, (MPI_Info info, const char *key, const char *value))
RANKWISE_DECLARE(int, MPI_Info_delete, (MPI_Info info, const char *key))
RANKWISE_DECLARE(int, MPI_Info_get, (MPI_Info info, const char *key, int valuelen, char *value, int *flag))
RANKWISE_DECLARE(int, MPI_Info_get_string, (MPI_Info info, const char *key, int *buflen, char *value, int *flag))
RANKWISE_DECLARE(int, MPI_Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag))
RANKWISE_DECLARE(int, MPI_Info_get_nkeys, (MPI_Info info, int *nkeys))
RANKWISE_DECLARE(int, MPI_Info_get_nthkey, (MPI_Info info, int n, char *key))
RANKWISE_DECLARE(int, MPI_Barrier, (MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Bcast_c, (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ibcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ibcast_c, (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bcast_init, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bcast_init_c, (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Gather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Igather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Igather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gather_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatter, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Scatter_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iscatter, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iscatter_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatter_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatter_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Gatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Igatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Igatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Gatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatterv, (const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Scatterv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iscatterv, (const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iscatterv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatterv_init, (const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scatterv_init_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Allgather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iallgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iallgather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgather_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Alltoall_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ialltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ialltoall_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoall_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Allgatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iallgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iallgatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Alltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ialltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ialltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallv_init, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallv_init_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallw, (const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Alltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ialltoallw, (const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ialltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallw_init, (const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Alltoallw_init_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Neighbor_allgather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ineighbor_allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ineighbor_allgather_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgather_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Neighbor_allgatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ineighbor_allgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ineighbor_allgatherv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgatherv_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_allgatherv_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoall_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoall_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoall_init_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoallv_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallv_init, (const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallv_init_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallw, (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoallw, (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ineighbor_alltoallw_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallw_init, (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Neighbor_alltoallw_init_c, (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Reduce_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ireduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ireduce_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allreduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Allreduce_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iallreduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iallreduce_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allreduce_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Allreduce_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Scan_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iscan_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scan_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Scan_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Exscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Exscan_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Iexscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Iexscan_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Exscan_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Exscan_init_c, (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_block, (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_block_c, (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ireduce_scatter_block, (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ireduce_scatter_block_c, (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_block_init, (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_block_init_c, (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter, (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_c, (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ireduce_scatter, (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ireduce_scatter_c, (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_init, (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_scatter_init_c, (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Reduce_local, (const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype, MPI_Op op))
RANKWISE_DECLARE(int, MPI_Reduce_local_c, (const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op))
RANKWISE_DECLARE(int, MPI_Op_create, (MPI_User_function *user_fn, int commute, MPI_Op *op))
RANKWISE_DECLARE(int, MPI_Op_create_c, (MPI_User_function_c *user_fn, int commute, MPI_Op *op))
RANKWISE_DECLARE(int, MPI_Op_commutative, (MPI_Op op, int *commute))
RANKWISE_DECLARE(int, MPI_Op_free, (MPI_Op *op))
RANKWISE_DECLARE(int, MPI_Group_size, (MPI_Group group, int *size))
RANKWISE_DECLARE(int, MPI_Group_rank, (MPI_Group group, int *rank))
RANKWISE_DECLARE(int, MPI_Group_translate_ranks, (MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[]))
RANKWISE_DECLARE(int, MPI_Group_compare, (MPI_Group group1, MPI_Group group2, int *result))
RANKWISE_DECLARE(int, MPI_Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Group_free, (MPI_Group *group))
RANKWISE_DECLARE(int, MPI_Comm_rank, (MPI_Comm comm, int *rank))
RANKWISE_DECLARE(int, MPI_Comm_size, (MPI_Comm comm, int *size))
RANKWISE_DECLARE(int, MPI_Comm_remote_size, (MPI_Comm comm, int *size))
RANKWISE_DECLARE(int, MPI_Comm_test_inter, (MPI_Comm comm, int *flag))
RANKWISE_DECLARE(int, MPI_Comm_group, (MPI_Comm comm, MPI_Group *group))
RANKWISE_DECLARE(int, MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group *group))
RANKWISE_DECLARE(int, MPI_Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int *result))
RANKWISE_DECLARE(int, MPI_Comm_get_name, (MPI_Comm comm, char *comm_name, int *resultlen))
RANKWISE_DECLARE(int, MPI_Comm_set_name, (MPI_Comm comm, const char *comm_name))
RANKWISE_DECLARE(int, MPI_Comm_get_info, (MPI_Comm comm, MPI_Info *info_used))
RANKWISE_DECLARE(int, MPI_Comm_set_info, (MPI_Comm comm, MPI_Info info))
RANKWISE_DECLARE(int, MPI_Comm_free, (MPI_Comm *comm))
RANKWISE_DECLARE(int, MPI_Comm_disconnect, (MPI_Comm *comm))
RANKWISE_DECLARE(int, MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_create_from_group, (MPI_Group group, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_split_type, (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Intercomm_create, (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader, int tag, MPI_Comm *newintercomm))
RANKWISE_DECLARE(int, MPI_Intercomm_create_from_groups, (MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm *newintercomm))
RANKWISE_DECLARE(int, MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newintracomm))
RANKWISE_DECLARE(int, MPI_Dims_create, (int nnodes, int ndims, int dims[]))
RANKWISE_DECLARE(int, MPI_Cart_create, (MPI_Comm comm_old, int ndims, const int dims[], const int periods[], int reorder, MPI_Comm *comm_cart))
RANKWISE_DECLARE(int, MPI_Cart_map, (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank))
RANKWISE_DECLARE(int, MPI_Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Cartdim_get, (MPI_Comm comm, int *ndims))
RANKWISE_DECLARE(int, MPI_Cart_get, (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]))
RANKWISE_DECLARE(int, MPI_Cart_rank, (MPI_Comm comm, const int coords[], int *rank))
RANKWISE_DECLARE(int, MPI_Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]))
RANKWISE_DECLARE(int, MPI_Cart_shift, (MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest))
RANKWISE_DECLARE(int, MPI_Topo_test, (MPI_Comm comm, int *status))
RANKWISE_DECLARE(int, MPI_Graph_create, (MPI_Comm comm_old, int nnodes, const int index[], const int edges[], int reorder, MPI_Comm *comm_graph))
RANKWISE_DECLARE(int, MPI_Graph_map, (MPI_Comm comm, int nnodes, const int index[], const int edges[], int *newrank))
RANKWISE_DECLARE(int, MPI_Graphdims_get, (MPI_Comm comm, int *nnodes, int *nedges))
RANKWISE_DECLARE(int, MPI_Graph_get, (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]))
RANKWISE_DECLARE(int, MPI_Graph_neighbors_count, (MPI_Comm comm, int rank, int *nneighbors))
RANKWISE_DECLARE(int, MPI_Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]))
RANKWISE_DECLARE(int, MPI_Dist_graph_create, (MPI_Comm comm_old, int n, const int sources[], const int degrees[], const int destinations[], const int weights[], MPI_Info info, int reorder, MPI_Comm *comm_dist_graph))
RANKWISE_DECLARE(int, MPI_Dist_graph_create_adjacent, (MPI_Comm comm_old, int indegree, const int sources[], const int sourceweights[], int outdegree, const int destinations[], const int destweights[], MPI_Info info, int reorder, MPI_Comm *comm_dist_graph))
RANKWISE_DECLARE(int, MPI_Dist_graph_neighbors_count, (MPI_Comm comm, int *indegree, int *outdegree, int *weighted))
RANKWISE_DECLARE(int, MPI_Dist_graph_neighbors, (MPI_Comm comm, int maxindegree, int sources[], int sourceweights[], int maxoutdegree, int destinations[], int destweights[]))
RANKWISE_DECLARE(int, MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status))
RANKWISE_DECLARE(int, MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status))
RANKWISE_DECLARE(int, MPI_Status_c2f08, (const MPI_Status *c_status, MPI_F08_status *f08_status))
RANKWISE_DECLARE(int, MPI_Status_f082c, (const MPI_F08_status *f08_status, MPI_Status *c_status))
RANKWISE_DECLARE(int, MPI_Status_f082f, (const MPI_F08_status *f08_status, MPI_Fint *f_status))
RANKWISE_DECLARE(int, MPI_Status_f2f08, (const MPI_Fint *f_status, MPI_F08_status *f08_status))
RANKWISE_DECLARE(MPI_Fint, MPI_Comm_c2f, (MPI_Comm comm))
RANKWISE_DECLARE(MPI_Fint, MPI_Comm_toint, (MPI_Comm comm))
RANKWISE_DECLARE(MPI_Comm, MPI_Comm_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Comm, MPI_Comm_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Type_c2f, (MPI_Datatype datatype))
RANKWISE_DECLARE(MPI_Fint, MPI_Type_toint, (MPI_Datatype datatype))
RANKWISE_DECLARE(MPI_Datatype, MPI_Type_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Datatype, MPI_Type_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Group_c2f, (MPI_Group group))
RANKWISE_DECLARE(MPI_Fint, MPI_Group_toint, (MPI_Group group))
RANKWISE_DECLARE(MPI_Group, MPI_Group_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Group, MPI_Group_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Request_c2f, (MPI_Request request))
RANKWISE_DECLARE(MPI_Fint, MPI_Request_toint, (MPI_Request request))
RANKWISE_DECLARE(MPI_Request, MPI_Request_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Request, MPI_Request_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Message_c2f, (MPI_Message message))
RANKWISE_DECLARE(MPI_Fint, MPI_Message_toint, (MPI_Message message))
RANKWISE_DECLARE(MPI_Message, MPI_Message_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Message, MPI_Message_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Op_c2f, (MPI_Op op))
RANKWISE_DECLARE(MPI_Fint, MPI_Op_toint, (MPI_Op op))
RANKWISE_DECLARE(MPI_Op, MPI_Op_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Op, MPI_Op_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Info_c2f, (MPI_Info info))
RANKWISE_DECLARE(MPI_Fint, MPI_Info_toint, (MPI_Info info))
RANKWISE_DECLARE(MPI_Info, MPI_Info_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Info, MPI_Info_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler errhandler))
RANKWISE_DECLARE(MPI_Fint, MPI_Errhandler_toint, (MPI_Errhandler errhandler))
RANKWISE_DECLARE(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Errhandler, MPI_Errhandler_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Win_c2f, (MPI_Win win))
RANKWISE_DECLARE(MPI_Fint, MPI_Win_toint, (MPI_Win win))
RANKWISE_DECLARE(MPI_Win, MPI_Win_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Win, MPI_Win_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_Session_c2f, (MPI_Session session))
RANKWISE_DECLARE(MPI_Fint, MPI_Session_toint, (MPI_Session session))
RANKWISE_DECLARE(MPI_Session, MPI_Session_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Session, MPI_Session_fromint, (MPI_Fint number))
RANKWISE_DECLARE(MPI_Fint, MPI_File_c2f, (MPI_File fh))
RANKWISE_DECLARE(MPI_Fint, MPI_File_toint, (MPI_File fh))
RANKWISE_DECLARE(MPI_File, MPI_File_f2c, (MPI_Fint number))
RANKWISE_DECLARE(MPI_File, MPI_File_fromint, (MPI_Fint number))
RANKWISE_DECLARE(int, MPI_Type_commit, (MPI_Datatype *datatype))
RANKWISE_DECLARE(int, MPI_Type_free, (MPI_Datatype *datatype))
RANKWISE_DECLARE(int, MPI_Type_size, (MPI_Datatype datatype, int *size))
RANKWISE_DECLARE(int, MPI_Type_size_c, (MPI_Datatype datatype, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Type_get_extent, (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent))
RANKWISE_DECLARE(int, MPI_Type_get_extent_c, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent))
RANKWISE_DECLARE(int, MPI_Type_get_true_extent, (MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent))
RANKWISE_DECLARE(int, MPI_Type_get_true_extent_c, (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent))
RANKWISE_DECLARE(int, MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent))
RANKWISE_DECLARE(int, MPI_Type_get_true_extent_x, (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent))
RANKWISE_DECLARE(int, MPI_Type_extent, (MPI_Datatype datatype, MPI_Aint *extent))
RANKWISE_DECLARE(int, MPI_Type_lb, (MPI_Datatype datatype, MPI_Aint *displacement))
RANKWISE_DECLARE(int, MPI_Type_ub, (MPI_Datatype datatype, MPI_Aint *displacement))
RANKWISE_DECLARE(int, MPI_Type_get_name, (MPI_Datatype datatype, char *type_name, int *resultlen))
RANKWISE_DECLARE(int, MPI_Type_set_name, (MPI_Datatype datatype, const char *type_name))
RANKWISE_DECLARE(int, MPI_Type_match_size, (int typeclass, int size, MPI_Datatype *datatype))
RANKWISE_DECLARE(int, MPI_Type_get_value_index, (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type))
RANKWISE_DECLARE(int, MPI_Type_create_f90_integer, (int r, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_f90_real, (int p, int r, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_contiguous_c, (MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_vector, (int count, int blocklength, int stride, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_vector_c, (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hvector, (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hvector_c, (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_indexed, (int count, const int array_of_blocklengths[], const int array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_indexed_c, (MPI_Count count, const MPI_Count array_of_blocklengths[], const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hindexed, (int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hindexed_c, (MPI_Count count, const MPI_Count array_of_blocklengths[], const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_indexed_block, (int count, int blocklength, const int array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_indexed_block_c, (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hindexed_block, (int count, int blocklength, const MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_hindexed_block_c, (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_struct, (int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[], const MPI_Datatype array_of_types[], MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_struct_c, (MPI_Count count, const MPI_Count array_of_blocklengths[], const MPI_Count array_of_displacements[], const MPI_Datatype array_of_types[], MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_resized, (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_resized_c, (MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_hvector, (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_hindexed, (int count, int array_of_blocklengths[], MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_struct, (int count, int array_of_blocklengths[], MPI_Aint array_of_displacements[], MPI_Datatype array_of_types[], MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_subarray, (int ndims, const int array_of_sizes[], const int array_of_subsizes[], const int array_of_starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_subarray_c, (int ndims, const MPI_Count array_of_sizes[], const MPI_Count array_of_subsizes[], const MPI_Count array_of_starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_darray, (int size, int rank, int ndims, const int array_of_gsizes[], const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_create_darray_c, (int size, int rank, int ndims, const MPI_Count array_of_gsizes[], const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype))
RANKWISE_DECLARE(int, MPI_Type_get_envelope, (MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes, int *combiner))
RANKWISE_DECLARE(int, MPI_Type_get_envelope_c, (MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses, MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner))
RANKWISE_DECLARE(int, MPI_Type_get_contents, (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes, int array_of_integers[], MPI_Aint array_of_addresses[], MPI_Datatype array_of_datatypes[]))
RANKWISE_DECLARE(int, MPI_Type_get_contents_c, (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses, MPI_Count max_large_counts, MPI_Count max_datatypes, int array_of_integers[], MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[], MPI_Datatype array_of_datatypes[]))
RANKWISE_DECLARE(int, MPI_Pack, (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize, int *position, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Pack_c, (const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf, MPI_Count outsize, MPI_Count *position, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Unpack, (const void *inbuf, int insize, int *position, void *outbuf, int outcount, MPI_Datatype datatype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Unpack_c, (const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Pack_size, (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size))
RANKWISE_DECLARE(int, MPI_Pack_size_c, (MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Pack_external, (const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, MPI_Aint outsize, MPI_Aint *position))
RANKWISE_DECLARE(int, MPI_Pack_external_c, (const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf, MPI_Count outsize, MPI_Count *position))
RANKWISE_DECLARE(int, MPI_Unpack_external, (const char *datarep, const void *inbuf, MPI_Aint insize, MPI_Aint *position, void *outbuf, int outcount, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_Unpack_external_c, (const char *datarep, const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_Pack_external_size, (const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size))
RANKWISE_DECLARE(int, MPI_Pack_external_size_c, (const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Comm_spawn, (const char *command, char *argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]))
RANKWISE_DECLARE(int, MPI_Comm_spawn_multiple, (int count, char *array_of_commands[], char **array_of_argv[], const int array_of_maxprocs[], const MPI_Info array_of_info[], int root, MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]))
RANKWISE_DECLARE(int, MPI_Comm_get_parent, (MPI_Comm *parent))
RANKWISE_DECLARE(int, MPI_Comm_accept, (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_connect, (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPI_Comm_join, (int fd, MPI_Comm *intercomm))
RANKWISE_DECLARE(int, MPI_Open_port, (MPI_Info info, char *port_name))
RANKWISE_DECLARE(int, MPI_Close_port, (const char *port_name))
RANKWISE_DECLARE(int, MPI_Publish_name, (const char *service_name, MPI_Info info, const char *port_name))
RANKWISE_DECLARE(int, MPI_Unpublish_name, (const char *service_name, MPI_Info info, const char *port_name))
RANKWISE_DECLARE(int, MPI_Lookup_name, (const char *service_name, MPI_Info info, char *port_name))
RANKWISE_DECLARE(int, MPIX_Comm_revoke, (MPI_Comm comm))
RANKWISE_DECLARE(int, MPIX_Comm_is_revoked, (MPI_Comm comm, int *flag))
RANKWISE_DECLARE(int, MPIX_Comm_get_failed, (MPI_Comm comm, MPI_Group *failedgrp))
RANKWISE_DECLARE(int, MPIX_Comm_ack_failed, (MPI_Comm comm, int num_to_ack, int *num_acked))
RANKWISE_DECLARE(int, MPIX_Comm_failure_ack, (MPI_Comm comm))
RANKWISE_DECLARE(int, MPIX_Comm_failure_get_acked, (MPI_Comm comm, MPI_Group *failedgrp))
RANKWISE_DECLARE(int, MPIX_Comm_agree, (MPI_Comm comm, int *flag))
RANKWISE_DECLARE(int, MPIX_Comm_iagree, (MPI_Comm comm, int *flag, MPI_Request *request))
RANKWISE_DECLARE(int, MPIX_Comm_shrink, (MPI_Comm comm, MPI_Comm *newcomm))
RANKWISE_DECLARE(int, MPIX_Comm_ishrink, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session))
RANKWISE_DECLARE(int, MPI_Session_finalize, (MPI_Session *session))
RANKWISE_DECLARE(int, MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used))
RANKWISE_DECLARE(int, MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int *npset_names))
RANKWISE_DECLARE(int, MPI_Session_get_nth_pset, (MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name))
RANKWISE_DECLARE(int, MPI_Session_get_pset_info, (MPI_Session session, const char *pset_name, MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Group_from_session_pset, (MPI_Session session, const char *pset_name, MPI_Group *newgroup))
RANKWISE_DECLARE(int, MPI_Init, (int *argc, char ***argv))
RANKWISE_DECLARE(int, MPI_Init_thread, (int *argc, char ***argv, int required, int *provided))
RANKWISE_DECLARE(int, MPI_Finalize, (void))
RANKWISE_DECLARE(int, MPI_Abort, (MPI_Comm comm, int errorcode))
RANKWISE_DECLARE(int, MPI_Initialized, (int *flag))
RANKWISE_DECLARE(int, MPI_Finalized, (int *flag))
RANKWISE_DECLARE(int, MPI_Is_thread_main, (int *flag))
RANKWISE_DECLARE(int, MPI_Query_thread, (int *provided))
RANKWISE_DECLARE(int, MPI_Get_version, (int *version, int *subversion))
RANKWISE_DECLARE(int, MPI_Get_library_version, (char *version, int *resultlen))
RANKWISE_DECLARE(int, MPI_Get_processor_name, (char *name, int *resultlen))
RANKWISE_DECLARE(double, MPI_Wtime, (void))
RANKWISE_DECLARE(double, MPI_Wtick, (void))
RANKWISE_DECLARE(int, MPI_Pcontrol, (const int level, ...))
RANKWISE_DECLARE(int, MPI_Get_address, (const void *location, MPI_Aint *address))
RANKWISE_DECLARE(int, MPI_Address, (void *location, MPI_Aint *address))
RANKWISE_DECLARE(MPI_Aint, MPI_Aint_add, (MPI_Aint base, MPI_Aint disp))
RANKWISE_DECLARE(MPI_Aint, MPI_Aint_diff, (MPI_Aint addr1, MPI_Aint addr2))
RANKWISE_DECLARE(int, MPIX_Query_cuda_support, (void))
RANKWISE_DECLARE(int, MPIX_Query_hip_support, (void))
RANKWISE_DECLARE(int, MPIX_Query_ze_support, (void))
RANKWISE_DECLARE(int, MPIX_GPU_query_support, (int gpu_type, int *is_supported))
RANKWISE_DECLARE(int, MPI_Abi_get_version, (int *abi_major, int *abi_minor))
RANKWISE_DECLARE(int, MPI_Abi_get_info, (MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Abi_get_fortran_info, (MPI_Info *info))
RANKWISE_DECLARE(int, MPI_Abi_set_fortran_info, (MPI_Info info))
RANKWISE_DECLARE(int, MPI_Abi_get_fortran_booleans, (int logical_size, void *logical_true, void *logical_false, int *is_set))
RANKWISE_DECLARE(int, MPI_Abi_set_fortran_booleans, (int logical_size, void *logical_true, void *logical_false))
RANKWISE_DECLARE(int, MPI_Comm_create_errhandler, (MPI_Comm_errhandler_function *comm_errhandler_fn, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler))
RANKWISE_DECLARE(int, MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode))
RANKWISE_DECLARE(int, MPI_Win_create_errhandler, (MPI_Win_errhandler_function *win_errhandler_fn, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler))
RANKWISE_DECLARE(int, MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Win_call_errhandler, (MPI_Win win, int errorcode))
RANKWISE_DECLARE(int, MPI_File_create_errhandler, (MPI_File_errhandler_function *file_errhandler_fn, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_File_set_errhandler, (MPI_File file, MPI_Errhandler errhandler))
RANKWISE_DECLARE(int, MPI_File_get_errhandler, (MPI_File file, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_File_call_errhandler, (MPI_File fh, int errorcode))
RANKWISE_DECLARE(int, MPI_Session_create_errhandler, (MPI_Session_errhandler_function *session_errhandler_fn, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler))
RANKWISE_DECLARE(int, MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Session_call_errhandler, (MPI_Session session, int errorcode))
RANKWISE_DECLARE(int, MPI_Errhandler_free, (MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Errhandler_create, (MPI_Comm_errhandler_function *comm_errhandler_fn, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Errhandler_set, (MPI_Comm comm, MPI_Errhandler errhandler))
RANKWISE_DECLARE(int, MPI_Errhandler_get, (MPI_Comm comm, MPI_Errhandler *errhandler))
RANKWISE_DECLARE(int, MPI_Error_class, (int errorcode, int *errorclass))
RANKWISE_DECLARE(int, MPI_Error_string, (int errorcode, char *string, int *resultlen))
RANKWISE_DECLARE(int, MPI_Add_error_class, (int *errorclass))
RANKWISE_DECLARE(int, MPI_Add_error_code, (int errorclass, int *errorcode))
RANKWISE_DECLARE(int, MPI_Add_error_string, (int errorcode, const char *string))
RANKWISE_DECLARE(int, MPI_Remove_error_class, (int errorclass))
RANKWISE_DECLARE(int, MPI_Remove_error_code, (int errorcode))
RANKWISE_DECLARE(int, MPI_Remove_error_string, (int errorcode))
RANKWISE_DECLARE(int, MPI_File_open, (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh))
RANKWISE_DECLARE(int, MPI_File_close, (MPI_File *fh))
RANKWISE_DECLARE(int, MPI_File_delete, (const char *filename, MPI_Info info))
RANKWISE_DECLARE(int, MPI_File_sync, (MPI_File fh))
RANKWISE_DECLARE(int, MPI_File_set_size, (MPI_File fh, MPI_Offset size))
RANKWISE_DECLARE(int, MPI_File_preallocate, (MPI_File fh, MPI_Offset size))
RANKWISE_DECLARE(int, MPI_File_get_size, (MPI_File fh, MPI_Offset *size))
RANKWISE_DECLARE(int, MPI_File_get_amode, (MPI_File fh, int *amode))
RANKWISE_DECLARE(int, MPI_File_get_atomicity, (MPI_File fh, int *flag))
RANKWISE_DECLARE(int, MPI_File_set_atomicity, (MPI_File fh, int flag))
RANKWISE_DECLARE(int, MPI_File_get_group, (MPI_File fh, MPI_Group *group))
RANKWISE_DECLARE(int, MPI_File_get_info, (MPI_File fh, MPI_Info *info_used))
RANKWISE_DECLARE(int, MPI_File_set_info, (MPI_File fh, MPI_Info info))
RANKWISE_DECLARE(int, MPI_File_get_view, (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep))
RANKWISE_DECLARE(int, MPI_File_set_view, (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, MPI_Info info))
RANKWISE_DECLARE(int, MPI_File_get_type_extent, (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent))
RANKWISE_DECLARE(int, MPI_File_get_type_extent_c, (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent))
RANKWISE_DECLARE(int, MPI_File_get_position, (MPI_File fh, MPI_Offset *offset))
RANKWISE_DECLARE(int, MPI_File_get_position_shared, (MPI_File fh, MPI_Offset *offset))
RANKWISE_DECLARE(int, MPI_File_get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp))
RANKWISE_DECLARE(int, MPI_File_seek, (MPI_File fh, MPI_Offset offset, int whence))
RANKWISE_DECLARE(int, MPI_File_seek_shared, (MPI_File fh, MPI_Offset offset, int whence))
RANKWISE_DECLARE(int, MPI_Register_datarep, (const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn, MPI_Datarep_conversion_function *write_conversion_fn, MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state))
RANKWISE_DECLARE(int, MPI_Register_datarep_c, (const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn, MPI_Datarep_conversion_function_c *write_conversion_fn, MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state))
RANKWISE_DECLARE(int, MPI_File_read, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iread, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iread_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_read_all, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_all_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iread_all, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iread_all_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_read_all_begin, (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_all_begin_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_all_end, (MPI_File fh, void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_at, (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_at_c, (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iread_at, (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iread_at_c, (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_read_at_all, (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_at_all_c, (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iread_at_all, (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iread_at_all_c, (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_read_at_all_begin, (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_at_all_begin_c, (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_at_all_end, (MPI_File fh, void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_shared, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_shared_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iread_shared, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iread_shared_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_read_ordered, (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_ordered_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_read_ordered_begin, (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_ordered_begin_c, (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_read_ordered_end, (MPI_File fh, void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iwrite, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iwrite_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_write_all, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_all_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iwrite_all, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iwrite_all_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_write_all_begin, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_all_begin_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_all_end, (MPI_File fh, const void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_at, (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_at_c, (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iwrite_at, (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iwrite_at_c, (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_write_at_all, (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_at_all_c, (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iwrite_at_all, (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iwrite_at_all_c, (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_write_at_all_begin, (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_at_all_begin_c, (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_at_all_end, (MPI_File fh, const void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_shared, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_shared_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_iwrite_shared, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_iwrite_shared_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_File_write_ordered, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_ordered_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_File_write_ordered_begin, (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_ordered_begin_c, (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype))
RANKWISE_DECLARE(int, MPI_File_write_ordered_end, (MPI_File fh, const void *buf, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Send, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Send_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Isend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Isend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Send_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Send_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ssend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ssend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Issend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Issend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ssend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ssend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Rsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Irsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Irsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rsend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Recv, (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Recv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Irecv, (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Irecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Recv_init, (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Recv_init_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Sendrecv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Sendrecv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Isendrecv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Isendrecv_c, (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Sendrecv_replace, (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Sendrecv_replace_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Isendrecv_replace, (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Isendrecv_replace_c, (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Improbe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Mrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Mrecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Imrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Imrecv_c, (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Bsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Ibsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Ibsend_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Bsend_init_c, (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Buffer_attach, (void *buffer, int size))
RANKWISE_DECLARE(int, MPI_Buffer_attach_c, (void *buffer, MPI_Count size))
RANKWISE_DECLARE(int, MPI_Buffer_detach, (void *buffer_addr, int *size))
RANKWISE_DECLARE(int, MPI_Buffer_detach_c, (void *buffer_addr, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Buffer_flush, (void))
RANKWISE_DECLARE(int, MPI_Buffer_iflush, (MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Comm_attach_buffer, (MPI_Comm comm, void *buffer, int size))
RANKWISE_DECLARE(int, MPI_Comm_attach_buffer_c, (MPI_Comm comm, void *buffer, MPI_Count size))
RANKWISE_DECLARE(int, MPI_Comm_detach_buffer, (MPI_Comm comm, void *buffer_addr, int *size))
RANKWISE_DECLARE(int, MPI_Comm_detach_buffer_c, (MPI_Comm comm, void *buffer_addr, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Comm_flush_buffer, (MPI_Comm comm))
RANKWISE_DECLARE(int, MPI_Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Session_attach_buffer, (MPI_Session session, void *buffer, int size))
RANKWISE_DECLARE(int, MPI_Session_attach_buffer_c, (MPI_Session session, void *buffer, MPI_Count size))
RANKWISE_DECLARE(int, MPI_Session_detach_buffer, (MPI_Session session, void *buffer_addr, int *size))
RANKWISE_DECLARE(int, MPI_Session_detach_buffer_c, (MPI_Session session, void *buffer_addr, MPI_Count *size))
RANKWISE_DECLARE(int, MPI_Session_flush_buffer, (MPI_Session session))
RANKWISE_DECLARE(int, MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Psend_init, (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Precv_init, (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Pready, (int partition, MPI_Request request))
RANKWISE_DECLARE(int, MPI_Pready_range, (int partition_low, int partition_high, MPI_Request request))
RANKWISE_DECLARE(int, MPI_Pready_list, (int length, const int array_of_partitions[], MPI_Request request))
RANKWISE_DECLARE(int, MPI_Parrived, (MPI_Request request, int partition, int *flag))
RANKWISE_DECLARE(int, MPI_Start, (MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Cancel, (MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Request_free, (MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Startall, (int count, MPI_Request array_of_requests[]))
RANKWISE_DECLARE(int, MPI_Wait, (MPI_Request *request, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Waitall, (int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Waitany, (int count, MPI_Request array_of_requests[], int *index, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Waitsome, (int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Testsome, (int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Testall, (int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Testany, (int count, MPI_Request array_of_requests[], int *index, int *flag, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Request_get_status_all, (int count, const MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Request_get_status_any, (int count, const MPI_Request array_of_requests[], int *index, int *flag, MPI_Status *status))
RANKWISE_DECLARE(int, MPI_Request_get_status_some, (int incount, const MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses))
RANKWISE_DECLARE(int, MPI_Grequest_start, (MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Grequest_complete, (MPI_Request request))
RANKWISE_DECLARE(int, MPI_Get_count, (const MPI_Status *status, MPI_Datatype datatype, int *count))
RANKWISE_DECLARE(int, MPI_Get_count_c, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count))
RANKWISE_DECLARE(int, MPI_Get_elements, (const MPI_Status *status, MPI_Datatype datatype, int *count))
RANKWISE_DECLARE(int, MPI_Get_elements_c, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count))
RANKWISE_DECLARE(int, MPI_Get_elements_x, (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count))
RANKWISE_DECLARE(int, MPI_Status_set_elements, (MPI_Status *status, MPI_Datatype datatype, int count))
RANKWISE_DECLARE(int, MPI_Status_set_elements_c, (MPI_Status *status, MPI_Datatype datatype, MPI_Count count))
RANKWISE_DECLARE(int, MPI_Status_set_elements_x, (MPI_Status *status, MPI_Datatype datatype, MPI_Count count))
RANKWISE_DECLARE(int, MPI_Test_cancelled, (const MPI_Status *status, int *flag))
RANKWISE_DECLARE(int, MPI_Status_get_source, (const MPI_Status *status, int *source))
RANKWISE_DECLARE(int, MPI_Status_get_tag, (const MPI_Status *status, int *tag))
RANKWISE_DECLARE(int, MPI_Status_get_error, (const MPI_Status *status, int *error))
RANKWISE_DECLARE(int, MPI_Status_set_cancelled, (MPI_Status *status, int flag))
RANKWISE_DECLARE(int, MPI_Status_set_source, (MPI_Status *status, int source))
RANKWISE_DECLARE(int, MPI_Status_set_tag, (MPI_Status *status, int tag))
RANKWISE_DECLARE(int, MPI_Status_set_error, (MPI_Status *status, int error))
RANKWISE_DECLARE(int, MPI_Put, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Put_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Rput, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rput_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Get, (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Get_c, (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Rget, (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rget_c, (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Accumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Accumulate_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Raccumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Raccumulate_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Get_accumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Get_accumulate_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Rget_accumulate, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Rget_accumulate_c, (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
RANKWISE_DECLARE(int, MPI_Fetch_and_op, (const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Compare_and_swap, (const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_create, (void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_create_c, (void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_allocate, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_allocate_c, (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_allocate_shared, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_allocate_shared_c, (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_shared_query, (MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr))
RANKWISE_DECLARE(int, MPI_Win_shared_query_c, (MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr))
RANKWISE_DECLARE(int, MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_attach, (MPI_Win win, void *base, MPI_Aint size))
RANKWISE_DECLARE(int, MPI_Win_detach, (MPI_Win win, const void *base))
RANKWISE_DECLARE(int, MPI_Win_free, (MPI_Win *win))
RANKWISE_DECLARE(int, MPI_Win_complete, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_wait, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_sync, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_unlock_all, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_flush_all, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_flush_local_all, (MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_fence, (int assert, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_lock_all, (int assert, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_unlock, (int rank, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_flush, (int rank, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_flush_local, (int rank, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_lock, (int lock_type, int rank, int assert, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_post, (MPI_Group group, int assert, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_start, (MPI_Group group, int assert, MPI_Win win))
RANKWISE_DECLARE(int, MPI_Win_test, (MPI_Win win, int *flag))
RANKWISE_DECLARE(int, MPI_Win_get_group, (MPI_Win win, MPI_Group *group))
RANKWISE_DECLARE(int, MPI_Win_get_info, (MPI_Win win, MPI_Info *info_used))
RANKWISE_DECLARE(int, MPI_Win_set_info, (MPI_Win win, MPI_Info info))
RANKWISE_DECLARE(int, MPI_Win_get_name, (MPI_Win win, char *win_name, int *resultlen))
RANKWISE_DECLARE(int, MPI_Win_set_name, (MPI_Win win, const char *win_name))
RANKWISE_DECLARE(int, MPI_Win_create_keyval, (MPI_Win_copy_attr_function *win_copy_attr_fn, MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval, void *extra_state))
RANKWISE_DECLARE(int, MPI_Win_free_keyval, (int *win_keyval))
RANKWISE_DECLARE(int, MPI_Win_set_attr, (MPI_Win win, int win_keyval, void *attribute_val))
RANKWISE_DECLARE(int, MPI_Win_get_attr, (MPI_Win win, int win_keyval, void *attribute_val, int *flag))
RANKWISE_DECLARE(int, MPI_Win_delete_attr, (MPI_Win win, int win_keyval))
RANKWISE_DECLARE(int, MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr))
RANKWISE_DECLARE(int, MPI_Free_mem, (void *base))

/* These link, and fail with MPI_ERR_UNSUPPORTED_OPERATION. */


#undef RANKWISE_DECLARE

#ifdef __cplusplus
}
#endif
#endif
