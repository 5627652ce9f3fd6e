#include "frontend/kernel_info.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>

#include <format>

#include "frontend/layout.h"

namespace cuttle {
namespace {

llvm::StringRef argumentText(const llvm::Function& kernel, const char* list, unsigned index) {
  const llvm::MDNode* node = kernel.getMetadata(list);
  if (node == nullptr || index >= node->getNumOperands()) return "";
  const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(index));
  return text != nullptr ? text->getString() : "";
}

cl_kernel_arg_access_qualifier accessNamed(llvm::StringRef name) {
  if (name == "read_only") return CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if (name == "write_only") return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  return name == "read_write" ? CL_KERNEL_ARG_ACCESS_READ_WRITE : CL_KERNEL_ARG_ACCESS_NONE;
}

cl_kernel_arg_type_qualifier qualifiersNamed(llvm::StringRef names) {
  return (names.contains("const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (names.contains("restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (names.contains("volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

std::uint32_t numberAt(const llvm::MDNode& node, unsigned index) {
  if (index >= node.getNumOperands()) return 1;
  return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(index))->getZExtValue();
}

std::string hintedTypeName(const llvm::MDNode& hint) {
  llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned bits = type->getScalarSizeInBits();
  std::string name;
  if (type->isFPOrFPVectorTy()) {
    name = bits == 16 ? "half" : bits == 32 ? "float" : "double";
  } else {
    name = numberAt(hint, 1) != 0 ? "" : "u";
    name += bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? name + std::to_string(vector->getNumElements()) : name;
}

std::string attributesOf(const llvm::Function& kernel) {
  std::vector<std::string> attributes;
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint")) {
    attributes.push_back(std::format("vec_type_hint({})", hintedTypeName(*hint)));
  }
  for (const char* name : {"work_group_size_hint", "reqd_work_group_size"}) {
    if (const llvm::MDNode* size = kernel.getMetadata(name)) {
      attributes.push_back(std::format("{}({},{},{})", name, numberAt(*size, 0), numberAt(*size, 1),
                                       numberAt(*size, 2)));
    }
  }
  return llvm::join(attributes, " ");
}

}  // namespace

KernelInfo describeKernel(const llvm::Function& kernel) {
  KernelInfo info;
  info.name = kernel.getName();
  info.attributes = attributesOf(kernel);
  info.arguments = layOutArguments(kernel);
  for (unsigned index = 0; ArgumentInfo& argument : info.arguments) {
    argument.name = argumentText(kernel, "kernel_arg_name", index);
    argument.typeName = argumentText(kernel, "kernel_arg_type", index);
    argument.access = accessNamed(argumentText(kernel, "kernel_arg_access_qual", index));
    argument.qualifiers = qualifiersNamed(argumentText(kernel, "kernel_arg_type_qual", index));
    info.argumentBytes = argument.offset + argument.size;
    ++index;
  }
  if (const llvm::MDNode* size = kernel.getMetadata("reqd_work_group_size")) {
    info.requiredLocalSize = {numberAt(*size, 0), numberAt(*size, 1), numberAt(*size, 2)};
  }
  info.allowsNonUniformGroups =
      kernel.getFnAttribute("uniform-work-group-size").getValueAsString() != "true";
  return info;
}

}  // namespace cuttle
