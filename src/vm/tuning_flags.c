#include "vm/tuning_flags.h"

#include <fnmatch.h>

/* Shell patterns, a space after each. One string needs no relocations when the library loads. */
static const char patterns[] =
    /* Collectors */
    "Use*GC UseGC* UseAdaptive* Adaptive* G1* Z[A-Z]* Shenandoah* ParallelGC* ParallelRefProc* "
    "ConcGCThreads GC[A-Z]* MaxGC* UseDynamicNumberOf* ExplicitGCInvokesConcurrent "
    "ScavengeBeforeFullGC InitiatingHeapOccupancyPercent *SurvivorRatio NewRatio OldSize "
    "*TenuringThreshold PretenureSizeThreshold M??HeapFreeRatio MinHeapSize SoftMaxHeapSize "
    "ShrinkHeapInSteps SoftRefLRUPolicyMSPerMB *TLAB* *PLAB* AlwaysActAsServerClassMachine "
    "NeverActAsServerClassMachine AggressiveHeap UseCondCardMark *StringDeduplication* "
    "ClassUnloading* MinRAMPercentage InitialRAMPercentage *RAMFraction "
    /* Memory */
    "AlwaysPreTouch* UseLargePages* LargePage* UseTransparentHugePages UseHugeTLBFS UseNUMA* "
    "UseCompressed* UseCompactObjectHeaders CompressedClassSpaceSize ObjectAlignmentInBytes "
    "*MetaspaceSize *MetaspaceFreeRatio *CodeCache* *CodeHeapSize StringTableSize CompactStrings "
    "*Contended ContendedPaddingWidth AllocatePrefetch* AutoBoxCacheMax TrimNativeHeapInterval "
    "VMThreadStackSize CompilerThreadStackSize Stack*Pages "
    /* Compilers */
    "Tier* CICompilerCount* CompileThreshold* CompileCommand* CompilationMode "
    "BackgroundCompilation OnStackReplacePercentage UseOnStackReplacement DontCompileHugeMethods "
    "Inline* Max*Inline* FreqInlineSize MaxTrivialSize MaxNodeLimit NodeLimitFudgeFactor "
    "TypeProfile* Per*Cutoff Per*TrapLimit DoEscapeAnalysis Eliminate* OptimizeStringConcat "
    "OptimizeFill Loop* UseLoopPredicate UseCountedLoopSafepoints UseSuperWord MaxVectorSize "
    "UseAVX UseSSE UseAES* UseSHA* UseFMA Use*Intrinsic* TrustFinalNonStaticFields "
    "OmitStackTraceInFastThrow *BiasedLocking* UseThreadPriorities ThreadPriorityPolicy "
    "GuaranteedSafepointInterval LockingMode UseHeavyMonitors "
    /* Archives */
    "SharedArchive* SharedClassListFile ArchiveClassesAtExit AutoCreateSharedArchive "
    "UseSharedSpaces AOT* "
    /* Diagnostics */
    "Unlock*VMOptions Print* Log* Display* *HeapDump* ErrorFile* OnError OnOutOfMemoryError "
    "CrashOnOutOfMemoryError CreateCoredumpOnCrash ShowMessageBoxOnError NativeMemoryTracking "
    "UsePerfData Perf* DisableAttachMechanism EnableDynamicAgentLoading DebugNonSafepoints "
    "PreserveFramePointer MaxJavaStackTraceDepth MaxFDLimit FlightRecorder ";

bool tuning_flag_exists(const char *name)
{
    char pattern[64];
    for (const char *at = patterns; *at;) {
        size_t length = strcspn(at, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        at += length + 1;
    }
    return false;
}
