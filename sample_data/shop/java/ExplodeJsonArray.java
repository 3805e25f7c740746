package com.example.shop;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.util.Collections;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** Gives one row for each element of a JSON array. This is what a cluster runs, from shop-udf-1.0.jar. */
public class ExplodeJsonArray extends GenericUDTF {
  @Override
  public StructObjectInspector initialize(StructObjectInspector arguments) {
    ObjectInspector item = PrimitiveObjectInspectorFactory.javaStringObjectInspector;
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Collections.singletonList("item"), Collections.singletonList(item));
  }

  @Override
  public void process(Object[] arguments) throws HiveException {
    if (arguments[0] == null) {
      return;
    }
    for (JsonElement item : new JsonParser().parse(arguments[0].toString()).getAsJsonArray()) {
      forward(new Object[] {item.toString()});
    }
  }

  @Override
  public void close() {}
}
