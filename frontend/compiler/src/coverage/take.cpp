// Takes clang's instrumentation out of a module: hands its coverage mapping to Rust, and turns its increments into calls
// that the code generator knows. `take.rs` is the other half.

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/ProfileData/Coverage/CoverageMappingReader.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;
using namespace llvm::coverage;

namespace {

// `translate/call.rs` knows this name.
constexpr StringLiteral COUNT = "__clift_coverage.count";

template <typename T> struct Slice {
    const T *start;
    size_t length;

    template <typename Items> Slice(const Items &items) : start(items.data()), length(items.size()) {}
};

struct Term {
    uint32_t kind, index;
};

struct Expression {
    uint32_t kind;
    Term left, right;
};

struct Region {
    uint32_t kind, file, expanded_file, start[2], end[2];
    Term count, false_count;
};

struct Record {
    Slice<char> name;
    bool is_unused;
    Slice<Slice<char>> files;
    Slice<Expression> expressions;
    Slice<Region> regions;
};

StringRef bytes_of(Constant *array) {
    auto *data = dyn_cast<ConstantDataArray>(array);
    return data ? data->getRawDataValues() : "";
}

// A static function's name comes after that of its file.
std::string source_name(StringRef profile_name) {
    std::string name = profile_name.substr(profile_name.find_last_of(":;") + 1).str();
    ItaniumPartialDemangler demangler;
    if (!StringRef(name).starts_with("_Z") || demangler.partialDemangle(name.c_str()))
        return name;
    std::unique_ptr<char, decltype(&free)> base(demangler.getFunctionBaseName(nullptr, nullptr), free);
    return base ? base.get() : name;
}

// The function touches no memory that LLVM can see, so that it hinders no optimization of loads and stores.
Function *declare_count(Module &module) {
    IRBuilder<> types(module.getContext());
    auto callee = module.getOrInsertFunction(COUNT, types.getVoidTy(), types.getInt32Ty(), types.getInt1Ty());
    auto *count = cast<Function>(callee.getCallee());
    count->setOnlyAccessesInaccessibleMemory();
    for (auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync, Attribute::NoMerge})
        count->addFnAttr(kind);
    return count;
}

// Numbers the counters from `*next` on. Gives the first counter of each function, by the hash of its name.
DenseMap<uint64_t, uint32_t> replace_increments(Module &module, uint32_t *next) {
    Function *count = declare_count(module);
    DenseMap<uint64_t, uint32_t> first_counters;
    for (Function &function : module)
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            auto *increment = dyn_cast<InstrProfIncrementInst>(&instruction);
            if (!increment)
                continue;
            uint64_t hash = IndexedInstrProf::ComputeHash(bytes_of(increment->getName()->getInitializer()));
            auto [first, is_new] = first_counters.try_emplace(hash, *next);
            if (is_new)
                *next += increment->getNumCounters()->getZExtValue();
            IRBuilder<> builder(increment);
            Value *counter = builder.getInt32(first->second + increment->getIndex()->getZExtValue());
            // A step is a condition that has been made a number.
            builder.CreateCall(count, {counter, builder.CreateIsNotNull(increment->getStep())});
            increment->eraseFromParent();
        }
    return first_counters;
}

// The variables in which clang leaves its mapping for the linker.
struct Mapping {
    std::vector<GlobalVariable *> variables, records;
    DenseMap<uint64_t, StringRef> names;
    StringRef encoded_files;

    Mapping(Module &module) {
        for (GlobalVariable &variable : module.globals()) {
            StringRef name = variable.getName();
            if (name.starts_with("__covrec_")) {
                records.push_back(&variable);
            } else if (name.starts_with(getInstrProfNameVarPrefix())) {
                StringRef function = bytes_of(variable.getInitializer());
                names[IndexedInstrProf::ComputeHash(function)] = function;
            } else if (name == getCoverageMappingVarName()) {
                encoded_files = bytes_of(variable.getInitializer()->getAggregateElement(1));
            } else if (name != getCoverageUnusedNamesVarName()) {
                continue;
            }
            variables.push_back(&variable);
        }
    }

    void erase(Module &module) {
        SmallPtrSet<Constant *, 8> doomed(variables.begin(), variables.end());
        removeFromUsedLists(module, [&](Constant *used) { return doomed.contains(used); });
        for (GlobalVariable *variable : variables)
            variable->dropAllReferences();
        for (GlobalVariable *variable : variables) {
            variable->removeDeadConstantUsers();
            variable->eraseFromParent();
        }
    }
};

} // namespace

// Calls `hear` for each function of the source. The two modules may be one. Gives an error or null.
extern "C" LLVMErrorRef clift_take_coverage(LLVMModuleRef code, LLVMModuleRef mapped, uint32_t *counters, void *state,
                                            void (*hear)(void *state, const Record &)) {
    auto first_counters = replace_increments(*unwrap(code), counters);
    Mapping mapping(*unwrap(mapped));
    std::vector<std::string> file_names;
    if (!mapping.records.empty())
        if (Error error = RawCoverageFilenamesReader(mapping.encoded_files, file_names).read(CurrentVersion))
            return wrap(std::move(error));
    ArrayRef<std::string> all_files = file_names;

    for (GlobalVariable *record : mapping.records) {
        Constant *fields = record->getInitializer();
        uint64_t hash = cast<ConstantInt>(fields->getAggregateElement(0u))->getZExtValue();
        bool is_unused = !record->getName().ends_with("u");
        // A kernel has a second record, for the stub that calls its body. That has no counters.
        if (!is_unused && !first_counters.contains(hash))
            continue;
        std::vector<StringRef> files;
        std::vector<CounterExpression> read_expressions;
        std::vector<CounterMappingRegion> read_regions;
        StringRef encoded = bytes_of(fields->getAggregateElement(4));
        if (Error error = RawCoverageMappingReader(encoded, all_files, files, read_expressions, read_regions).read())
            return wrap(std::move(error));

        auto term = [&](Counter counter) {
            bool is_counter = counter.getKind() == Counter::CounterValueReference;
            return Term{counter.getKind(), counter.getCounterID() + (is_counter ? first_counters.lookup(hash) : 0)};
        };
        std::vector<Expression> expressions;
        for (const CounterExpression &it : read_expressions)
            expressions.push_back({it.Kind, term(it.LHS), term(it.RHS)});
        std::vector<Region> regions;
        for (const CounterMappingRegion &it : read_regions)
            regions.push_back({it.Kind, it.FileID, it.ExpandedFileID, {it.LineStart, it.ColumnStart},
                               {it.LineEnd, it.ColumnEnd}, term(it.Count), term(it.FalseCount)});
        std::vector<Slice<char>> file_slices(files.begin(), files.end());
        hear(state, {source_name(mapping.names.lookup(hash)), is_unused, file_slices, expressions, regions});
    }
    Mapping(*unwrap(code)).erase(*unwrap(code));
    return nullptr;
}

extern "C" LLVMModuleRef clift_copy_without_counts(LLVMModuleRef module) {
    std::unique_ptr<Module> copy = CloneModule(*unwrap(module));
    if (Function *count = copy->getFunction(COUNT)) {
        for (User *call : make_early_inc_range(count->users()))
            cast<Instruction>(call)->eraseFromParent();
        count->eraseFromParent();
    }
    return wrap(copy.release());
}
